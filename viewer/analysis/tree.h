/* A call tree that merges stacks by function. A row's children are worked out, and symbolized,
 * when they are first asked for. One thread at a time may use a tree. */
#pragma once

#include "viewer/analysis/query.h"
#include "viewer/analysis/resolver.h"

typedef enum {
    MV_TREE_TOP_DOWN = 0,
    MV_TREE_BOTTOM_UP = 1 << 0,
    MV_TREE_IGNORE_MODULES = 1 << 1, /* Functions with one name are one. */
} MvTreeFlags;

typedef struct MvRow MvRow;
typedef struct MvTreeCursor MvTreeCursor;

struct MvRow {
    MvRow *parent;        /* NULL for the root, which has no frame. */
    const MvFrame *frame; /* Of the heaviest stack through the row. */
    guint64 total;
    guint64 self; /* Allocated by this very function. Bottom-up, only the first level has any. */
    gboolean is_guessed;
    gboolean has_children;

    MvRow *children; /* Heaviest first. Empty until mv_tree_expand(). */
    guint child_count;

    MvTreeCursor *cursors;
    guint cursor_count;
    MvTreeCursor *child_cursors;
};

typedef struct MvTree MvTree;

/* `result` has stacks for `metric`. The root comes expanded. */
MvTree *mv_tree_new(const MvResult *result, MvMetric metric, MvResolver *resolver,
                    MvTreeFlags flags);
MvTree *mv_tree_ref(MvTree *self);
void mv_tree_unref(MvTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvTree, mv_tree_unref)

MvRow *mv_tree_root(MvTree *self);
void mv_tree_expand(MvTree *self, MvRow *row);

/* Frees what is below the row. */
void mv_row_collapse(MvRow *row);
