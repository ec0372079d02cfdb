/* Everything that the window shows at one moment. A worker builds it, and the main thread then
 * owns it. */
#pragma once

#include "viewer/analysis/timeline.h"
#include "viewer/analysis/tree.h"

typedef struct {
    MvQuery query;
    MvMetric metric;
    MvTreeFlags tree_flags;
} MvViewRequest;

typedef struct {
    MvViewRequest request;
    MvResult *result;
    MvTree *tree;
    MvTimeline *timeline;
    GArray *processes; /* MvProcessInfo of those to choose from, the highest peak first. */
    GPtrArray *symbol_warnings;
    guint64 indexed_bytes;
    gboolean is_in_sync; /* The indexed part is exact, and could end here. */
    gboolean is_live;
} MvView;

/* Symbolizes ahead the heaviest path and the rows whose ids are in `open_rows`. */
MvView *mv_view_new(const MvViewRequest *request, MvCapture *capture, MvResolver *resolver,
                    GHashTable *open_rows, GCancellable *cancellable, GError **error);
MvView *mv_view_ref(MvView *self);
void mv_view_unref(MvView *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvView, mv_view_unref)

/* Stands for the row's path of functions, in every tree from one resolver. The root's is NULL. */
gpointer mv_row_id(const MvRow *row, gconstpointer parent_id);

/* The child that continues the heaviest path, or NULL if it is not worth opening `row` for. */
MvRow *mv_tree_follow_heaviest(MvTree *tree, MvRow *row, guint depth);
