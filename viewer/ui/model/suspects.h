/* The leaks and growers of all of a result's processes, as the rows of two lists. */
#pragma once

#include "viewer/ui/model/selection.h"

typedef struct {
    MvResult *result; /* The baseline, for a stack that only it has. */
    const MvProcessResult *process;
    const MvLeak *leak; /* One of these two is set. */
    const MvGrower *grower;
    guint32 node;
    const MvFrame *frame; /* The first that is the user's to fix. */
    guint64 id;           /* Of its stack. */
    guint64 value;        /* Bytes with all that they hold, or bytes an hour. */
    guint64 baseline_value;
} MvSuspect;

enum { MV_MAX_SUSPECTS = 1000 };

/* MvSuspect, the heaviest first, for MV_METRIC_LEAKED or MV_METRIC_GROWTH. A leak is followed by
 * the heaviest of what it holds. `baseline` may be NULL. The rows borrow from both results. */
GArray *mv_list_suspects(MvResult *result, MvResult *baseline, MvMetric metric);

static inline gboolean mv_suspect_is_held(const MvSuspect *self)
{
    return self->leak && self->leak->class == MT_LEAK_INDIRECT;
}

MvSelection *mv_suspect_select(const MvSuspect *self);

/* Whether its value is a number of descriptors or threads, and not of bytes. */
static inline gboolean mv_suspect_is_count(const MvSuspect *self)
{
    return self->grower && mv_grower_unit(self->grower) != MT_UNIT_BYTES;
}
