/* Groups the blocks that a leak scan found by their stack. An indirect leak is listed under its
 * owner, which is the direct leak that points to it. */
#pragma once

#include "viewer/analysis/frames/suppressor.h"

/* The blocks of one class from one stack. */
typedef struct {
    MtLeakClass class;
    guint32 node;
    guint32 owner_node; /* `node`, unless the class is indirect. */
    guint64 bytes;
    guint64 blocks;
    const MvLeakRow *example;

    /* A direct leak is followed in the list by the `held_count` entries that it holds. */
    guint held_count;
    guint64 held_bytes;
    guint64 held_blocks;
} MvLeak;

enum { MV_LEAK_CLASSES = MT_LEAK_INTERIOR + 1 };

typedef struct {
    const MvScan *scan;    /* The latest that ran; NULL if none has. */
    const MvScan *refused; /* The latest attempt, if it did not run. */
    GArray *list;          /* MvLeak: owners, the heaviest first, and then the interior class. */
    guint64 bytes[MV_LEAK_CLASSES];
    guint64 blocks[MV_LEAK_CLASSES];
} MvLeaks;

/* Looks at scans before `to_tick`. Hiding an owner also hides what it holds. `chosen` has a
 * flag for each site, or is NULL for all. */
void mv_leaks_init(MvLeaks *self, const MvProcess *process, const guint8 *chosen, guint64 to_tick,
                   MvSuppressor *suppressor);
void mv_leaks_clear(MvLeaks *self);
