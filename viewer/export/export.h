/* Writers of results. None checks `out` for errors: the caller does that once, when it closes. */
#pragma once

#include "viewer/analysis/query.h"
#include "viewer/analysis/resolver.h"

#include <stdio.h>

/* The stacks that the text report needs from a query. */
enum {
    MV_REPORT_STACK_METRICS = 1 << MV_METRIC_PEAK | 1 << MV_METRIC_LIVE |
                              1 << MV_METRIC_ALLOCATIONS | 1 << MV_METRIC_TEMPORARY |
                              1 << MV_METRIC_MAPPED,
};

void mv_write_text_report(const MvResult *result, MvResolver *resolver, FILE *out);
void mv_write_json_report(const MvResult *result, MvResolver *resolver, FILE *out);

/* Both results have stacks for `metric`, and a resolver in their query. */
void mv_write_text_diff(const MvResult *before, const MvResult *after, MvMetric metric, FILE *out);
void mv_write_json_diff(const MvResult *before, const MvResult *after, MvMetric metric, FILE *out);

/* One "root;…;leaf VALUE" line for each distinct stack. */
void mv_write_folded(const MvResult *result, MvMetric metric, MvResolver *resolver, FILE *out);
