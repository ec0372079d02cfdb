/* The one query behind the window, the reports and the exports. A result never changes, and can be
 * read from any thread while its capture grows. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"
#include "viewer/analysis/growth/device-growth.h"
#include "viewer/analysis/holders/generations.h"
#include "viewer/analysis/holders/leaks.h"
#include "viewer/analysis/query/histogram.h"
#include "viewer/analysis/query/metric.h"
#include "viewer/analysis/query/perf-events.h"
#include "viewer/capture/visit.h"

#define MV_TICK_END G_MAXUINT64

typedef struct {
    guint64 serial; /* 0: any. */
    guint64 pid;    /* 0: any. */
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
    const char *wrappers;    /* The same, with all that they call. */
    gboolean folds_wrappers; /* The well-known ones, unless only perf events are asked for. */

    /* With either, a query reads every event up to the range's end. */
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

static inline gboolean mv_query_sifts_blocks(const MvQuery *query)
{
    return mv_bounds_are_set(query->sizes) || mv_bounds_are_set(query->lifetimes);
}

/* Whether its figures cover only a part of each process. */
static inline gboolean mv_query_has_filter(const MvQuery *query)
{
    return query->thread || query->focus || mv_query_sifts_blocks(query);
}

typedef struct {
    guint64 metrics[MV_METRICS];
    guint64 frees;
    guint64 live_blocks;
    guint64 pool_blocks;
    guint64 complete_allocations;
    guint64 guessed_allocations;
    guint64 paused_allocations; /* They have no stack, because recording was paused. */
} MvFigures;

typedef struct {
    MvThread thread;
    guint64 allocations;
} MvThreadResult;

/* Allocations whose stack could not be followed out of a module. */
typedef struct {
    guint32 module;
    guint64 allocations;
} MvBreak;

typedef struct {
    MvProcessInfo info;
    MvFigures figures;
    guint64 peak_tick;
    gboolean is_net_change; /* Events are missing, so live and mapped are each stack's growth. */
    gboolean was_paused;    /* At some time in the range. */
    GArray *threads;        /* MvThreadResult */
    GArray *breaks;         /* MvBreak, most first. */
    MvLeaks leaks;
    MvGrowth growth;
    MvGenerations generations;
    const MvResidency *residency; /* The latest by the range's end, or NULL. */
} MvProcessResult;

/* A stack can appear more than once, for different threads and processes. */
typedef struct {
    guint32 node;
    guint32 process; /* An index into the result's processes. */
    guint64 value;
    guint64 blocks; /* See mv_metric_has_blocks(). */
} MvStackValue;

typedef struct {
    MvCapture *capture;
    MvQuery query;
    guint64 from_tick; /* The range that was used: within the capture, and widened to totals. */
    guint64 to_tick;
    gboolean is_widened;
    gboolean has_gap;
    gboolean is_net_change;
    gboolean is_sampled;
    gboolean has_scan;     /* Of any process. */
    gboolean knows_growth; /* Likewise. */
    gboolean is_complete;
    gboolean is_cut;          /* One reason why it may not be. */
    guint64 missed_processes; /* The other. */
    guint64 lost_events;
    guint64 available_bytes; /* On the device, at `available_tick`; 0 if unknown. */
    guint64 available_tick;
    guint64 profiler_bytes; /* What the profiler took of the device then. */
    MvDeviceGrowth device_growth;
    MvHiding hiding;
    MvLens *lens;  /* NULL if the query has no resolver. */
    GArray *marks; /* MvNote: all of the capture's, by time. */
    MvDevice device;
    GPtrArray *notices;         /* Strings: damage, and what the collector had to say. */
    GArray *processes;          /* MvProcessResult, for those that ran in the range. */
    MvFigures figures;          /* Their sum. */
    GArray *stacks[MV_METRICS]; /* MvStackValue; NULL unless asked for. */
    GArray *events;             /* MvEventResult */
    const MvEventResult *cpu;   /* One that has the name of MV_METRIC_CPU, or NULL. */
    const MvEventResult *event; /* Likewise for MV_METRIC_EVENT. */
    MvHistogram sizes;          /* Of the heap blocks that were allocated in the range, */
    MvHistogram lifetimes;      /* and of those that were freed in it. Gaps are left out. */
} MvResult;

MvResult *mv_query_run(const MvQuery *query, MvCapture *capture, GCancellable *cancellable,
                       GError **error);
gboolean mv_query_selects(const MvQuery *query, const MvProcess *process);

/* NULL if the query has no resolver. */
MvLens *mv_query_new_lens(const MvQuery *query, const MvCapture *capture);

/* Fails if the capture lacks the query's pid, thread, time, event or generation. */
gboolean mv_query_check(const MvQuery *query, const MvCapture *capture, GError **error);

MvResult *mv_result_ref(MvResult *self);
void mv_result_unref(MvResult *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvResult, mv_result_unref)

/* From `available_tick` until growth has used up the device's memory, had the profiler taken none.
 * It is 0 if there is no telling. */
guint64 mv_result_ticks_left(const MvResult *self);
/* Whether traced stacks do more towards that than the rest of the device. */
gboolean mv_result_blames_stacks(const MvResult *self);

/* Of the heap allocations outside pauses. With none, all stacks are complete. */
double mv_figures_complete_share(const MvFigures *figures);
double mv_figures_guessed_share(const MvFigures *figures);
