/* The report's histograms of sizes and lifetimes. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

void mv_write_histograms(const MvResult *result, FILE *out);
void mv_json_set_histograms(JsonObject *report, const MvResult *result);

/* Ends a line with a bar for `value`, which is longest for `highest`. */
void mv_write_bar(guint64 value, guint64 highest, FILE *out);
