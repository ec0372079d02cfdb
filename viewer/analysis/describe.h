/* Sentences about a result, shared by the text report and the window. All are printable. */
#pragma once

#include "viewer/analysis/query.h"

/* "sensord (pid 412)" */
char *mv_describe_process(const MvProcessInfo *info);
/* "exited with status 0" */
char *mv_describe_end(const MvProcessInfo *info);
/* "1.2 s to 3.5 s" */
char *mv_describe_range(const MvResult *result);
/* What the metric's total means, such as "3.2 MiB allocated in this range and not freed…". */
char *mv_describe_total(const MvResult *result, MvMetric metric);

/* Everything that makes the figures less than the whole truth, the gravest first.
 * `is_live` leaves out that the capture has no end yet. */
GPtrArray *mv_describe_problems(const MvResult *result, gboolean is_live);

/* When a scan ran, and for how long it paused the program. */
char *mv_describe_scan(const MvScan *scan);

/* "The scan of sensord (pid 412) did not run: …", or NULL if its latest attempt did. */
char *mv_describe_refusal(const MvProcessResult *process);

/* When the device runs out of memory, or NULL if there is no telling. */
char *mv_describe_outlook(const MvResult *result);

/* Why the result has no value for the metric, or NULL if it has one. */
const char *mv_describe_lack(const MvResult *result, MvMetric metric);

const char *mv_describe_no_process(void);
