/* The report's parts on the whole device. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

/* Why a snapshot was taken, and which processes died. Returns how many lines that took. */
guint mv_write_circumstances(const MvResult *result, FILE *out);
void mv_write_device_growth(const MvResult *result, FILE *out);

void mv_json_set_device(JsonObject *report, const MvResult *result);
