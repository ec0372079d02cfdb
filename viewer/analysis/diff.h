/* Compares two results by the names in their stacks, so that they may come from different builds.
 */
#pragma once

#include "viewer/analysis/query.h"

enum { MV_BEFORE, MV_AFTER, MV_SIDES };

typedef struct {
    guint64 values[MV_SIDES];
    /* The heaviest stack with these names, from the later result if it has one. */
    MvResolver *resolver;
    guint32 node;
} MvChange;

/* MvChange for each stack whose value differs, the largest change first. Both results have stacks
 * for `metric`, and a resolver. */
GArray *mv_diff(const MvResult *before, const MvResult *after, MvMetric metric);

static inline guint64 mv_change_size(const guint64 values[MV_SIDES])
{
    return MAX(values[MV_BEFORE], values[MV_AFTER]) - MIN(values[MV_BEFORE], values[MV_AFTER]);
}
