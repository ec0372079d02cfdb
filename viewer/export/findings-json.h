/* The JSON report's part about leaks, growth, generations and RSS. */
#pragma once

#include "viewer/analysis/query.h"
#include "viewer/export/json.h"

void mv_json_set_findings(JsonObject *object, const MvProcessResult *process, MvResolver *resolver);
