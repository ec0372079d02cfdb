/* The counts of perf events, and their tables by key. */
#pragma once

#include "viewer/analysis/query/result.h"
#include "viewer/report/json.h"

/* `limit` is the most keys to list for an event, or 0 for all. */
void mv_write_events(const MvResult *result, guint limit, FILE *out);
void mv_write_keys(const MvEventResult *event, guint limit, FILE *out);
void mv_json_set_events(JsonObject *report, const MvResult *result, guint limit);
