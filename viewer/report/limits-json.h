/* The JSON report's part on what the kernel measures, and on the nearest limit. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

/* Sets "limit". */
void mv_json_set_nearest_limit(JsonObject *report, const MvResult *result);

/* Sets a process's "charged_bytes", "descriptor_count", "thread_count" and "count_history". */
void mv_json_set_measures(JsonObject *object, const MvResult *result, guint64 serial);
