/* Memory and events over time, summed over a query's processes, in a fixed number of columns. The
 * query's range and its other filters play no part. Its strings live as long as the capture. */
#pragma once

#include "viewer/analysis/query/query.h"

enum { MV_TIMELINE_COLUMNS = 4096, MV_TIMELINE_MAX_EVENTS = MT_PERF_MAX_RUNNING_EVENTS };

typedef enum {
    MV_TRACK_HEAP,
    MV_TRACK_MAPPED,
    MV_TRACK_RSS,
    MV_TRACKS,
    /* These hold counts in place of bytes. */
    MV_TRACK_DESCRIPTORS = MV_TRACKS,
    MV_TRACK_THREADS,
    MV_TRACKS_AND_COUNTS,
} MvTrack;
typedef enum { MV_DEVICE_AVAILABLE, MV_DEVICE_PAGE_CACHE, MV_DEVICE_TRACKS } MvDeviceTrack;

typedef struct {
    guint number; /* 0: there is none. */
    const char *label;
} MvTimelineMark;

typedef struct {
    const char *name;                 /* Not yet printable. */
    gboolean is_cpu;                  /* It is a clock, and its rate is the number of busy cores. */
    double rate[MV_TIMELINE_COLUMNS]; /* Per second. */
    double highest;
} MvEventTrack;

typedef struct {
    guint64 from_tick;
    guint64 to_tick;
    /* The highest value in each column, so that no spike is lost. */
    guint64 bytes[MV_TRACKS_AND_COUNTS][MV_TIMELINE_COLUMNS];
    guint64 highest[MV_TRACKS_AND_COUNTS];
    gboolean varies[MV_TRACKS_AND_COUNTS]; /* For counts: notably, within some process. */
    guint64 peak_tick;                     /* Of the heap's highest point here. */
    guint64 device[MV_DEVICE_TRACKS][MV_TIMELINE_COLUMNS]; /* The lowest; 0 if unknown. */
    guint64 device_highest[MV_DEVICE_TRACKS];
    gboolean has_share;
    guint64 share[MV_TIMELINE_COLUMNS];
    gboolean in_gap[MV_TIMELINE_COLUMNS];
    guint8 in_trouble[MV_TROUBLES][MV_TIMELINE_COLUMNS]; /* Events were lost, or it was paused. */
    MvTimelineMark marks[MV_TIMELINE_COLUMNS];           /* The last in each column. */
    guint mark_count;
    guint event_count;
    MvEventTrack events[];
} MvTimeline;

/* Free each with g_free(). The first spans all the time of the query's processes. */
MvTimeline *mv_timeline_new(const MvQuery *query, const MvCapture *capture);
MvTimeline *mv_timeline_new_for_span(const MvQuery *query, const MvCapture *capture,
                                     guint64 from_tick, guint64 to_tick);

/* Fills in `share`: the part of the heap that passes the query's thread and focus. In a long
 * capture the curve is exact at the ends of each slice of the index, and straight between them. In
 * a gap it shows floors. */
gboolean mv_timeline_add_share(MvTimeline *self, const MvQuery *query, MvCapture *capture,
                               GCancellable *cancellable, GError **error);

/* Just before the last process ended, or else the timeline's end. */
guint64 mv_timeline_last_living_tick(const MvTimeline *self);

/* MV_TIMELINE_COLUMNS for a tick past the end. */
static inline guint mv_timeline_column(const MvTimeline *self, guint64 tick)
{
    guint64 offset = CLAMP(tick, self->from_tick, self->to_tick) - self->from_tick;
    return offset * MV_TIMELINE_COLUMNS / (self->to_tick - self->from_tick);
}
