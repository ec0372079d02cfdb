/* The JSON report's ordered list of findings. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

/* Sets "findings" and "caveats". */
void mv_json_set_answer(JsonObject *report, const MvResult *result);
