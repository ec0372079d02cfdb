/* What to measure in a capture: the processes, the range of time and the filters. A query is a
 * plain value. mv_query_run() in run.h turns it into a result. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"
#include "viewer/analysis/frames/suppressions.h"
#include "viewer/analysis/query/histogram.h"
#include "viewer/analysis/query/metric.h"
#include "viewer/capture/visit.h"

#define MV_TICK_END G_MAXUINT64

typedef struct {
    guint64 serial; /* 0: any. */
    guint64 pid;    /* 0: any. */
    /* Patterns for programs, each list ended by NULL. They may be NULL, and must outlive the
     * result. */
    char **only_programs;
    char **except_programs;
    guint64 from_tick;
    guint64 to_tick;     /* Not included. */
    guint stack_metrics; /* Bit n: metric n is wanted by stack. */

    gboolean only_running;   /* Leaves out the processes that have ended. */
    const GArray *event_ids; /* The perf events to cover, as guint32; NULL for all. */
    gboolean wants_histograms;
    gboolean is_instant; /* See mv_query_set_instant(). */

    /* Each string may be NULL, and must outlive the result. */
    const char *event;       /* What MV_METRIC_EVENT is. */
    const char *generation;  /* Live and mapped cover only what was born in it. */
    const char *thread;      /* A tid, or a pattern for its name. */
    const char *focus;       /* Only stacks with a frame that matches. */
    const char *hidden;      /* Patterns, one a line, for frames that are left out. */
    const char *wrappers;    /* Patterns for frames that are left out with all that they call. */
    gboolean folds_wrappers; /* Also leaves out well-known wrappers, except for perf events. */

    /* Setting either of these makes the query read every event up to the range's end. */
    MvBounds sizes;     /* Only heap blocks with this many bytes. */
    MvBounds lifetimes; /* Only those that were freed in the range, after this many ticks. */

    /* Each may be NULL. A result keeps them alive. */
    MvSuppressions *suppressions;
    MvResolver *resolver; /* Suppressions and patterns for frames need one. */
} MvQuery;

#define MV_QUERY_EVERYTHING ((MvQuery){ .to_tick = MV_TICK_END })

static inline gboolean mv_query_has_range(const MvQuery *query)
{
    return query->from_tick || query->to_tick != MV_TICK_END;
}

/* Makes MV_METRIC_LIVE the heap at the end of `tick`. */
static inline void mv_query_set_instant(MvQuery *query, guint64 tick)
{
    query->from_tick = 0;
    query->to_tick = tick + 1;
    query->is_instant = TRUE;
}

static inline gboolean mv_query_filters_blocks(const MvQuery *query)
{
    return mv_bounds_are_set(query->sizes) || mv_bounds_are_set(query->lifetimes);
}

/* Whether its figures cover only a part of each process. */
static inline gboolean mv_query_has_filter(const MvQuery *query)
{
    return query->thread || query->focus || mv_query_filters_blocks(query);
}

/* Whether `pattern` matches the process's name, or its executable's name or path. */
gboolean mv_program_matches(const char *pattern, const MvProcessInfo *info);

/* Whether the process has the query's serial, pid and program. */
gboolean mv_query_selects(const MvQuery *query, const MvProcess *process);
/* Returns NULL if the query has no resolver. */
MvFrameFilter *mv_query_new_frame_filter(const MvQuery *query, const MvCapture *capture);
