/* The answer to a query. The window, the reports and the exports all show one of these. A result
 * never changes, so any thread may read it, even while its capture grows. */
#pragma once

#include "viewer/analysis/growth/device-growth.h"
#include "viewer/analysis/holders/generations.h"
#include "viewer/analysis/holders/holders.h"
#include "viewer/analysis/query/perf-events.h"
#include "viewer/analysis/query/query.h"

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
    gboolean is_net_change;   /* Events are missing, so live and mapped are each stack's growth. */
    gboolean was_paused;      /* At some time in the range. */
    gboolean has_handed_over; /* It forked a daemon and exited. See handover.h. */
    GArray *threads;          /* MvThreadResult */
    GArray *breaks;           /* MvBreak, most first. */
    MvLeaks leaks;
    MvHolders holders;
    MvGrowth growth;
    MvGenerations generations;
    const MvResidency *residency;           /* The latest by the range's end, or NULL. */
    guint64 descriptors[MT_SITE_KINDS + 1]; /* That metric, by MtSiteKind. */
} MvProcessResult;

/* A stack can appear more than once, for different threads and processes. */
typedef struct {
    guint32 node;
    guint32 process; /* An index into the result's processes. */
    guint64 value;
    guint64 blocks; /* See mv_metric_has_blocks(). */
} MvStackValue;

/* The limit that is reached first. */
typedef struct {
    guint64 ticks_left; /* 0: there is none, and the rest means nothing. */
    MvLimit limit;
    guint64 per_hour;
    const MvProcessInfo *process; /* The one that nears it fastest. NULL for the device's RAM. */
    gboolean is_idle;             /* Most of that rate is from a load that has stopped. */
} MvForecast;

typedef struct {
    MvCapture *capture;
    MvQuery query;
    guint64 from_tick; /* The range that was used: within the capture, and widened to totals. */
    guint64 to_tick;
    double scale; /* See scale.h. 0 if its figures are its own. */
    gboolean is_widened;
    gboolean is_approximate; /* What was held is from the history, and calls are not counted. */
    gboolean has_gap;
    gboolean is_net_change;
    gboolean is_sampled;
    gboolean has_lower_bound; /* Some scan did not know every block. */
    gboolean has_scan;        /* At least one process has been scanned. */
    gboolean knows_growth;    /* At least one has enough history to judge growth. */
    gboolean is_complete;
    gboolean is_cut;          /* The capture has no proper end. */
    guint64 missed_processes; /* They ran only while the link was down. */
    guint64 lost_events;
    guint64 lost_marks;
    guint64 available_bytes; /* On the device, at `available_tick`; 0 if unknown. */
    guint64 available_tick;
    guint64 profiler_bytes; /* What the profiler took of the device then. */
    MvDeviceGrowth device_growth;
    MvForecast forecast;
    MvSuppressor suppressor;
    MvFrameFilter *frame_filter; /* NULL if the query has no resolver. */
    GArray *marks;               /* MvNote: all of the capture's, by time. */
    MvDevice device;
    GPtrArray *notices;         /* Strings: damage, and what the collector had to say. */
    GArray *processes;          /* MvProcessResult, for those that ran in the range. */
    MvFigures figures;          /* The sum over the processes. */
    GArray *stacks[MV_METRICS]; /* MvStackValue; NULL unless asked for. */
    GArray *events;             /* MvEventResult */
    const MvEventResult *cpu;   /* One that has the name of MV_METRIC_CPU, or NULL. */
    const MvEventResult *event; /* Likewise for MV_METRIC_EVENT. */
    MvHistogram sizes;          /* Of the heap blocks that were allocated in the range, */
    MvHistogram lifetimes;      /* and of those that were freed in it. Gaps are left out. */
} MvResult;

/* An empty result for mv_query_run() to fill in. Takes a reference to `capture`. */
MvResult *mv_result_new(const MvQuery *query, MvCapture *capture);
MvResult *mv_result_ref(MvResult *self);
void mv_result_unref(MvResult *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvResult, mv_result_unref)

/* Whether any of its processes has loaded the shim. */
gboolean mv_result_has_heap(const MvResult *self);

/* Whether it has processes, and all of them were only inspected. */
gboolean mv_result_is_inspection(const MvResult *self);

/* The share of heap allocations whose stack is complete, or has a guessed frame. Allocations made
 * during a pause are left out. If there are none, all stacks count as complete. */
double mv_figures_complete_share(const MvFigures *figures);
double mv_figures_guessed_share(const MvFigures *figures);
