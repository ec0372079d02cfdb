/* A profile as a tree, in either direction. A row's children are worked out when they are first
 * asked for, which needs no symbols. One thread at a time may use a tree. */
#pragma once

#include "viewer/analysis/profile/profile.h"

typedef enum { MV_TREE_TOP_DOWN, MV_TREE_BOTTOM_UP } MvTreeFlags;

typedef struct MvRow MvRow;
typedef struct MvTreeCursor MvTreeCursor;

struct MvRow {
    MvRow *parent;        /* NULL for the root. */
    const MvEntry *entry; /* NULL for the root of a whole profile, which has no frame either. */
    const MvFrame *frame; /* Where it costs the most. */
    guint32 node;         /* The heaviest stack through the row, */
    MvResult *result;     /* which is the baseline's if only that has one. */
    MvCost cost;          /* Bottom-up, only the first level has any of its own. */
    guint64 total;        /* These two repeat the cost's MV_COLUMN_VALUE. */
    guint64 self;
    gboolean is_guessed;
    gboolean has_children;

    MvRow *children; /* Heaviest first. Empty until mv_tree_expand(). */
    guint child_count;

    MvTreeCursor *cursors;
    guint cursor_count;
    MvTreeCursor *child_cursors;
};

typedef struct MvTree MvTree;

/* With one of the profile's entries as `root`, it shows what that calls, or bottom-up its callers.
 * `root` may be NULL. The root row comes expanded. */
MvTree *mv_tree_new_for_profile(MvProfile *profile, MvTreeFlags flags, const MvEntry *root);
MvTree *mv_tree_ref(MvTree *self);
void mv_tree_unref(MvTree *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvTree, mv_tree_unref)

MvRow *mv_tree_root(MvTree *self);
void mv_tree_expand(MvTree *self, MvRow *row);

/* Frees what is below the row. */
void mv_row_collapse(MvRow *row);
