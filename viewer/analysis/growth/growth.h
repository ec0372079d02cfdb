/* Finds the stacks of one process whose memory grows steadily, and ranks them. It looks at their
 * floors: the least memory that each held during each interval. */
#pragma once

#include "viewer/analysis/frames/suppressor.h"
#include "viewer/analysis/growth/trend.h"

enum {
    MV_CURVE_POINTS = 32,
    MV_GROWTH_MIN_SECONDS = 10,
    MV_TICKS_PER_HOUR = 3600 * MT_TICKS_PER_SECOND
};

typedef struct {
    guint32 node;
    MtSiteKind kind;
    guint64 bytes_per_hour;
    guint64 bytes; /* Its latest floor. */
    guint64 since_tick;
    guint rises;
    MvConfidence confidence;
    float curve[MV_CURVE_POINTS]; /* Its floors over the range, in bytes. */
} MvGrower;

typedef struct {
    gboolean is_known; /* The range has enough history to tell. */
    GArray *list;      /* MvGrower, the fastest first. */
    gboolean is_idle;  /* Its load has stopped. The rates are those that it had under load. */
    gboolean is_earlier_life; /* Another life of its program, at another time, stands for it. */

    /* How fast the process nears each limit, whatever is filtered out or suppressed. */
    guint64 charged_per_hour; /* Bytes of RAM and swap, with the allocator's overhead. */
    guint64 address_space_per_hour;
    guint64 descriptors_per_hour;
    guint64 threads_per_hour;
} MvGrowth;

/* `chosen` has a flag for each site, or is NULL for all. */
void mv_growth_init(MvGrowth *self, const MvProcess *process, const guint8 *chosen,
                    guint64 from_tick, guint64 to_tick, MvSuppressor *suppressor);
void mv_growth_clear(MvGrowth *self);
