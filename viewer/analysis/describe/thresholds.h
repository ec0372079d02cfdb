/* The values that `memview check` compares with its limits, and the reasons to doubt them. */
#pragma once

#include "viewer/analysis/query/result.h"

typedef enum {
    MV_THRESHOLD_LEAKED,
    MV_THRESHOLD_GROWTH,
    MV_THRESHOLD_DESCRIPTORS_GROWTH,
    MV_THRESHOLD_THREADS_GROWTH,
    MV_THRESHOLD_PEAK,
    MV_THRESHOLDS,
} MvThreshold;

/* As in its option, after "--max-". */
const char *mv_threshold_name(MvThreshold limit);
char *mv_threshold_format(MvThreshold limit, guint64 value);

/* For the peak, this is the highest of any one process. The others are summed over the processes,
 * and growth includes what the allocator adds to it. */
guint64 mv_threshold_value(const MvResult *result, MvThreshold limit);

/* Adds a printable sentence for each reason why the true value may be higher than `most`. */
void mv_threshold_list_doubts(const MvResult *result, MvThreshold limit, guint64 most,
                              GPtrArray *doubts);

/* Why the process's leaks are not known, and what would help. NULL if they are, and if a scan was
 * refused. */
char *mv_describe_missing_scan(const MvResult *result, const MvProcessResult *process);

/* A sentence if some scan did not know every block. Otherwise NULL. */
char *mv_describe_lower_bound(const MvResult *result);

/* A sentence if some processes were scanned, but another's leaks are not known. Otherwise NULL. */
char *mv_describe_partial_scan(const MvResult *result);
