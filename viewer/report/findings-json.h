/* The JSON report's part about leaks, growth, generations and RSS. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

/* Marks, suppressions, and when the device runs out. */
void mv_json_set_common_findings(JsonObject *report, const MvResult *result);
void mv_json_set_findings(JsonObject *object, const MvProcessResult *process,
                          const MvFrameFilter *frame_filter);
void mv_json_set_trend(JsonObject *object, const MvGrower *grower);

const char *mv_confidence_name(MvConfidence confidence);
