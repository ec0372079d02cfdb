/* The stacks in which a profile differs from its baseline. */
#pragma once

#include "viewer/analysis/profile/profile.h"

enum { MV_BEFORE, MV_AFTER, MV_SIDES };

typedef struct {
    guint64 values[MV_SIDES];
    /* The heaviest stack with these names, from the later result if it has one. */
    const MvFrameFilter *frame_filter;
    guint32 node;
} MvChange;

/* MvChange for each stack whose value differs, the largest change first. */
GArray *mv_diff(const MvProfile *profile);

static inline guint64 mv_change_size(const guint64 values[MV_SIDES])
{
    return MAX(values[MV_BEFORE], values[MV_AFTER]) - MIN(values[MV_BEFORE], values[MV_AFTER]);
}
