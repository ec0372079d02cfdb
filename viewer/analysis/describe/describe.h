/* Sentences about a result, shared by the text report and the window. All are printable. */
#pragma once

#include "viewer/analysis/describe/describe-device.h"
#include "viewer/analysis/describe/describe-findings.h"
#include "viewer/analysis/describe/describe-growth.h"

/* "sensord (pid 412)" */
char *mv_describe_process(const MvProcessInfo *info);
/* "exited with status 0" */
char *mv_describe_end(const MvProcessInfo *info);
/* "1.2 s to 3.5 s" */
char *mv_describe_range(const MvResult *result);
/* What the metric's total means, such as "3.2 MiB allocated in this range and not freed…". */
char *mv_describe_total(const MvResult *result, MvMetric metric);

/* A sentence for each reason why the figures are incomplete or inexact, the most serious first.
 * With `is_live`, the missing end of the capture is not such a reason. */
GPtrArray *mv_describe_problems(const MvResult *result, gboolean is_live);
/* One sentence for each kind of problem with memory, and only the first few notices. */
GPtrArray *mv_describe_main_problems(const MvResult *result, guint *left_out);
/* Only those of the problems that concern perf events. */
GPtrArray *mv_describe_event_problems(const MvResult *result);

/* When a scan ran, and for how long it paused the program. */
char *mv_describe_scan(const MvScan *scan);

/* "The scan of sensord (pid 412) did not run: …", or NULL if its latest attempt did. */
char *mv_describe_refusal(const MvProcessResult *process);

/* The processes that the capture lacks because the link was down, or NULL if there are none. */
char *mv_describe_missed(const MvResult *result);

/* "16 B to under 32 B", and "under 10 ms". */
char *mv_describe_sizes(MvBounds bounds);
char *mv_describe_lifetimes(MvBounds bounds);
/* "the thread “rx”; blocks of 48 B", or NULL if the query has no filter. */
char *mv_describe_filters(const MvQuery *query);

/* Like mv_metric_name() and mv_metric_title(), but an event goes by its own name. */
const char *mv_result_metric_name(const MvResult *result, MvMetric metric);
const char *mv_result_metric_title(const MvResult *result, MvMetric metric);

/* Why the result has no value for the metric, or NULL if it has one. */
const char *mv_describe_missing_metric(const MvResult *result, MvMetric metric);

const char *mv_describe_no_process(void);
