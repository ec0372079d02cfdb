/* What keeps growing in one process: by stack, and held against what the kernel charges it. */
#pragma once

#include "viewer/analysis/frames/suppressor.h"
#include "viewer/analysis/growth/balance.h"

typedef struct {
    gboolean is_known; /* The range has enough history to tell. */
    GArray *list;      /* MvGrower in bytes, the fastest first. */
    GArray *counts;    /* MvGrower of threads and descriptors, the fastest first. */
    MvBalance balance;
    gboolean is_idle; /* Its load has stopped. The rates are those that it had under load. */
    gboolean is_earlier_life; /* Another life of its program, at another time, stands for it. */
    gboolean are_threads_unjoined; /* Threads add up, but the kernel counts no more of them. */
    guint64 from_tick;             /* The time that was looked at. */
    guint64 to_tick;

    /* How fast the process nears each limit, whatever is filtered out or suppressed. */
    guint64 charged_per_hour; /* Bytes of RAM and swap, with the allocator's overhead. */
    guint64 address_space_per_hour;
    guint64 descriptors_per_hour;
    guint64 threads_per_hour;
    /* The part of `charged_per_hour` that the listed growers cost beyond their rates. */
    guint64 overhead_per_hour;
} MvGrowth;

typedef struct {
    const MvNodes *nodes;
    MvFrameFilter *frame_filter; /* May be NULL. */
    MvSuppressor *suppressor;
    const guint8 *chosen; /* A flag for each site, or NULL for all. */
    guint64 from_tick;
    guint64 to_tick;
} MvGrowthQuery;

void mv_growth_init(MvGrowth *self, const MvProcess *process, const MvGrowthQuery *query);
void mv_growth_clear(MvGrowth *self);

/* The sum of the listed growers in this unit, per hour. */
guint64 mv_growth_total(const MvGrowth *self, MtUnit unit);
