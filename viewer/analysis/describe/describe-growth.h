/* Sentences about what grows. Free each result that is not const. */
#pragma once

#include "viewer/analysis/query/result.h"

const char *mv_describe_confidence(MvConfidence confidence);
const char *mv_describe_cause(MvCause cause);

/* What it is that grows: "heap, still reachable", "sockets" or "not explained". */
const char *mv_describe_grower_kind(const MvGrower *grower, const MvProcessResult *process);

/* "3.2 MiB/h", or "28,800/h" for a count. */
char *mv_describe_grower_rate(const MvGrower *grower);

/* "Rose 31 times since 2:10, to 1.2 MiB: high confidence" */
char *mv_describe_rises(const MvGrower *grower);

/* Sentences on what else there is to know of it, as strings that the array owns. */
GPtrArray *mv_list_grower_remarks(const MvGrower *grower, const MvProcessResult *process,
                                  const MvFrameFilter *frame_filter);

/* A sentence to stand above the heaviest stack of a group, or NULL if there is only one. */
char *mv_describe_grower_group(const MvGrower *grower, const MvFrameFilter *frame_filter);

/* The result's growth in a sentence. It says that nothing grows only if that was measured. */
char *mv_describe_growth_total(const MvResult *result);

/* Whether every process with enough history was measured, and nothing of any grows. */
gboolean mv_result_is_flat(const MvResult *result);

/* How fast the process's charged memory grows, to stand above its causes. */
char *mv_describe_balance(const MvProcessResult *process);
