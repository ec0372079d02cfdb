/* The one query behind the window, the reports and the exports. A result never changes, and can be
 * read from any thread while its capture grows. */
#pragma once

#include "viewer/analysis/generations.h"
#include "viewer/analysis/growth.h"
#include "viewer/analysis/leaks.h"
#include "viewer/analysis/metric.h"
#include "viewer/capture/capture.h"

#define MV_TICK_END G_MAXUINT64

typedef struct {
    guint64 serial; /* 0: any. */
    guint64 pid;    /* 0: any. */
    guint64 from_tick;
    guint64 to_tick;     /* Not included. */
    guint stack_metrics; /* Bit n: metric n is wanted by stack. */

    /* Each may be NULL. A result keeps the last two alive. */
    const char *generation; /* Live and mapped cover only what was born in it. */
    MvSuppressions *suppressions;
    MvResolver *resolver; /* Suppressions need one. */
} MvQuery;

#define MV_QUERY_EVERYTHING ((MvQuery){ .to_tick = MV_TICK_END })

static inline gboolean mv_query_has_range(const MvQuery *query)
{
    return query->from_tick || query->to_tick != MV_TICK_END;
}

typedef struct {
    guint64 metrics[MV_METRICS];
    guint64 frees;
    guint64 live_blocks;
    guint64 complete_allocations;
    guint64 guessed_allocations;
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
    gboolean has_scan; /* Of any process. */
    gboolean is_complete;
    gboolean knows_growth; /* Likewise. */
    guint64 lost_events;
    guint64 available_bytes; /* On the device, at `available_tick`; 0 if unknown. */
    guint64 available_tick;
    MvHiding hiding;
    GArray *marks; /* MvNote: all of the capture's, by time. */
    MvDevice device;
    GPtrArray *notices;         /* Strings: damage, and what the collector had to say. */
    GArray *processes;          /* MvProcessResult, for those that ran in the range. */
    MvFigures figures;          /* Their sum. */
    GArray *stacks[MV_METRICS]; /* MvStackValue; NULL unless asked for. */
} MvResult;

MvResult *mv_query_run(const MvQuery *query, MvCapture *capture, GCancellable *cancellable,
                       GError **error);
gboolean mv_query_selects(const MvQuery *query, const MvProcess *process);

/* Fails if the capture has nothing at the query's pid, time or generation, which is then a mistake.
 */
gboolean mv_query_check(const MvQuery *query, const MvCapture *capture, GError **error);

MvResult *mv_result_ref(MvResult *self);
void mv_result_unref(MvResult *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvResult, mv_result_unref)

/* From `available_tick` until growth has used up the device's memory; 0 if there is no telling. */
guint64 mv_result_ticks_left(const MvResult *self);

/* Of the heap allocations. With none, all stacks are complete. */
double mv_figures_complete_share(const MvFigures *figures);
double mv_figures_guessed_share(const MvFigures *figures);
