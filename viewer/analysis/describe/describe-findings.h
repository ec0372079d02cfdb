/* Words for the collector's findings. All are printable and translated. */
#pragma once

#include "viewer/analysis/query/result.h"

/* "after “login” at 12.5 s". Free it. */
char *mv_describe_generation(const GArray *marks, guint number);

/* The start of a leaked block, escaped as in C, or NULL if there is none. `row` may be NULL. */
char *mv_describe_preview(const MvLeakRow *row);

/* A sentence on the blocks that the scans could call neither leaked nor reachable, or NULL if there
 * are none. */
char *mv_describe_uncertain(const MvResult *result);

const char *mv_describe_rss_part(MvRssPart part);
/* What stands out in the split of RSS, or NULL. */
const char *mv_describe_rss_advice(const MvResidency *residency);
