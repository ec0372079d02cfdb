/* What a process held over time, by site or by group of sites, and what the kernel said of it.
 * docs/internals/stream-format.md explains the two chunks that it can come from. */
#pragma once

#include "common/format.h"

#include <glib.h>

/* Something held at least `bytes` from `start_tick` up to `end_tick`. */
typedef struct {
    guint64 start_tick;
    guint64 end_tick;
    guint64 bytes;
} MvFloor;

typedef struct {
    MvFloor floor;                 /* Of the heap and the mappings together. */
    guint64 work;                  /* How many calls the process made. */
    guint64 site_count;            /* The sites with lower ids were known by its end. */
    guint64 measures[MT_MEASURES]; /* The lowest reading of each, plus one. 0 is none. */
} MvInterval;

/* The history of one site, or of the rest of a group whose innermost frames are the same. */
typedef struct {
    guint32 node;
    guint32 thread;
    MtSiteKind kind;
    guint depth; /* How many innermost frames the group shares, or MT_WHOLE_STACK for one site. */
    /* MvFloor, by time. In a history that adds up, `bytes` is signed, lasts until the next one
     * starts, and counts from an arbitrary level. */
    GArray *floors;
} MvSiteSeries;

typedef struct {
    /* Each series was read at the same moments, and together they cover every site. Otherwise each
     * has the floors of one of the heaviest sites, and the intervals have only their times. */
    gboolean adds_up;
    GArray *intervals; /* MvInterval, by time. */
    GPtrArray *series; /* MvSiteSeries, the oldest first. */
    GHashTable *series_by_id;
    guint64 settled_tick; /* Values for the time before this are final. */
    guint thinned_count;  /* Of the intervals, after the latest thinning. */
} MvHistory;

void mv_history_init(MvHistory *self);
void mv_history_clear(MvHistory *self);

/* Adds a series like `key`, with no floors. */
MvSiteSeries *mv_history_add_series(MvHistory *self, guint32 id, const MvSiteSeries *key);

/* Merges old intervals, once there are many, so that a long connection takes little memory. */
void mv_history_thin(MvHistory *self);

/* The value of a series at `tick`. */
gint64 mv_history_value(const MvHistory *self, const MvSiteSeries *series, guint64 tick);
