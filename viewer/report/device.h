/* The report's parts on the whole device. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

/* Each writes nothing if it has nothing to say. The first is about snapshots and deaths. */
void mv_write_circumstances(const MvResult *result, FILE *out);
void mv_write_device_growth(const MvResult *result, FILE *out);

void mv_json_set_device(JsonObject *report, const MvResult *result);
