/* Shows an MvTree to a GtkTreeView without copying it. Its one column is the MvRow. */
#pragma once

#include "viewer/analysis/tree.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvTreeModel, mv_tree_model, MV, TREE_MODEL, GObject)

GtkTreeModel *mv_tree_model_new(MvTree *tree);

static inline MvRow *mv_tree_iter_row(const GtkTreeIter *iter)
{
    return iter->user_data;
}

GtkTreePath *mv_row_to_path(const MvRow *row);
