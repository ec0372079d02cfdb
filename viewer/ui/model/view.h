/* Everything that the window shows at one moment. A worker builds it, and the main thread then
 * owns it. */
#pragma once

#include "viewer/analysis/describe/result-text.h"
#include "viewer/analysis/timeline/causes.h"
#include "viewer/analysis/timeline/timeline.h"
#include "viewer/draw/flame-layout.h"
#include "viewer/ui/model/request.h"
#include "viewer/ui/model/selection.h"

typedef struct {
    MvRequest request;
    MvResult *result;
    MvResult *baseline; /* NULL unless the request compares. */
    MvProfile *profile; /* By function. */
    MvTimeline *timeline;
    MvSpan whole; /* What the timeline spans without zoom. */
    GArray *process_tree;
    GArray *threads;
    GPtrArray *symbol_warnings;
    guint unnamed_modules; /* How many modules are worth finding symbols for. */
    double unnamed_share;  /* Of the metric: what functions with no name allocated. */
    guint64 indexed_bytes;
    gboolean is_in_sync; /* The indexed part is exact, and could end here. */
    gboolean is_live;
    gboolean has_cpu;

    /* Each is NULL unless the request's page needs it. */
    GPtrArray *findings; /* MvFinding */
    MvCauses *causes;
    GPtrArray *insights; /* MvInsight */
    GArray *leaks;       /* MvSuspect */
    GArray *growers;
    GArray *holders; /* MvFunctionHolders */
    MvTree *tree;
    MvFlameLayout *flame;
    guint64 matched; /* What the flame graph's search found. */
    MvProfile *grouped;
    GPtrArray *ranking; /* MvEntry of `grouped`. */
} MvView;

typedef struct {
    MvCapture *capture;
    MvResolver *resolver;
    MvCapture *other_capture; /* For MV_COMPARE_CAPTURE. */
    MvResolver *other_resolver;
    /* May be NULL. Made from the same data, so its figures can be reused. */
    const MvView *previous;

    /* The call tree is expanded ahead for these. `open_rows` is changed. */
    GHashTable *open_rows;
    const MvSelection *selection;
} MvViewSources;

MvView *mv_view_new(const MvRequest *request, const MvViewSources *sources,
                    GCancellable *cancellable, GError **error);
MvView *mv_view_ref(MvView *self);
void mv_view_unref(MvView *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvView, mv_view_unref)

/* Makes `*place` refer to `view`, which may be NULL. */
void mv_view_keep(MvView **place, MvView *view);

/* The metric that the view's page is about. */
MvMetric mv_view_metric(const MvView *self);

gboolean mv_view_is_paused(const MvView *self);
gboolean mv_view_is_sampling(const MvView *self);
guint64 mv_view_allocation_rate(const MvView *self); /* Per second. */

/* "2.9 MiB (31%) · 412 blocks · 1.0 MiB itself" */
char *mv_view_describe_cost(const MvView *self, const MvCost *cost);

/* Whether the metric has a count of blocks that says more than its value. */
gboolean mv_metric_counts_blocks(MvMetric metric);
