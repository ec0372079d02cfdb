/* Writes reports as text and as JSON. No writer checks `out` for errors: the caller does that once,
 * when it closes the file. */
#pragma once

#include "viewer/analysis/profile/profile.h"

#include <stdio.h>

/* The stacks that the text report needs from a query. */
enum {
    MV_REPORT_STACK_METRICS = 1 << MV_METRIC_PEAK | 1 << MV_METRIC_LIVE |
                              1 << MV_METRIC_ALLOCATIONS | 1 << MV_METRIC_TEMPORARY |
                              1 << MV_METRIC_MAPPED | 1 << MV_METRIC_POOL | 1 << MV_METRIC_CPU,
};

/* What a report or an export is to show. Each result has a frame filter, and stacks for the
 * metric. */
typedef struct {
    MvResult *result;
    MvResult *baseline; /* May be NULL. */
    MvMetric metric;

    /* For reports. */
    gboolean is_full;   /* The text goes on after the findings. */
    gboolean has_table; /* Shows a table of the metric, in place of the report's usual parts. */
    MvGrouping grouping;
    guint limit; /* The most rows in a table; 0 means no limit. */

    guint picture_width; /* In pixels; 0 is the usual one. */
} MvWriteOptions;

void mv_write_text_report(const MvWriteOptions *what, FILE *out);
/* The findings with all their details, and the caveats. */
void mv_write_text_findings(const MvResult *result, FILE *out);
void mv_write_json_report(const MvWriteOptions *what, FILE *out);

/* These need a baseline. */
void mv_write_text_diff(const MvWriteOptions *what, FILE *out);
void mv_write_json_diff(const MvWriteOptions *what, FILE *out);
