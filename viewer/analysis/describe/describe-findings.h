/* Words for the collector's findings. All are printable and translated. */
#pragma once

#include "viewer/analysis/query/result.h"

/* "medium confidence" */
const char *mv_describe_confidence(MvConfidence confidence);

/* The kind of memory that grows, such as "heap, still reachable". That tells a list which is never
 * trimmed apart from blocks that were lost. */
const char *mv_describe_grower_kind(const MvGrower *grower, const MvProcessResult *process);

/* "Rose 31 times since 2:10, to 1.2 MiB: high confidence". Free it. */
char *mv_describe_rises(const MvGrower *grower);

/* "after “login” at 12.5 s". Free it. */
char *mv_describe_generation(const GArray *marks, guint number);

/* The start of a leaked block, escaped as in C, or NULL if there is none. `row` may be NULL. */
char *mv_describe_preview(const MvLeakRow *row);

const char *mv_describe_rss_part(MvRssPart part);
/* What stands out in the split of RSS, or NULL. */
const char *mv_describe_rss_advice(const MvResidency *residency);
