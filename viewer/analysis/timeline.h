/* Memory over time, summed over a query's processes, in a fixed number of columns. It spans all
 * their time, whatever the query's range is. */
#pragma once

#include "viewer/analysis/query.h"

enum { MV_TIMELINE_COLUMNS = 4096 };

typedef enum { MV_TRACK_HEAP, MV_TRACK_MAPPED, MV_TRACK_RSS, MV_TRACKS } MvTrack;

typedef struct {
    guint number; /* 0: there is none. */
    const char *label;
} MvTimelineMark;

typedef struct {
    guint64 from_tick;
    guint64 to_tick;
    /* The highest value in each column, so that no spike is lost. */
    guint64 bytes[MV_TRACKS][MV_TIMELINE_COLUMNS];
    guint64 highest[MV_TRACKS];
    gboolean in_gap[MV_TIMELINE_COLUMNS];
    MvTimelineMark marks[MV_TIMELINE_COLUMNS]; /* The last in each column. */
    guint mark_count;
} MvTimeline;

/* Free it with g_free(). */
MvTimeline *mv_timeline_new(const MvQuery *query, const MvCapture *capture);
