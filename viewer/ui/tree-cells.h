/* The text of the call tree's rows. */
#pragma once

#include "viewer/ui/view.h"

#include <gtk/gtk.h>

/* Fills the cells of the columns total, share, self, function and location, from `*view`. */
void mv_tree_cells_attach(GtkTreeView *tree_view, MvView *const *view);

/* "FILE:LINE in MODULE", with the whole path. */
char *mv_describe_row_location(const MvRow *row);
