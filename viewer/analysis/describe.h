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

/* "The scan of sensord (pid 412) did not run: …", or NULL if its latest attempt did. */
char *mv_describe_refusal(const MvProcessResult *process);

const char *mv_describe_no_process(void);
const char *mv_describe_no_scan(void);
