/* The Call Tree page. It opens the heaviest path until the user opens or selects a row, and from
 * then on keeps what is open and selected across views. */
#pragma once

#include "viewer/ui/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvCallTree, mv_call_tree, MV, CALL_TREE, GtkBox)

/* `open_rows` holds row ids; a different set means a different capture. */
void mv_call_tree_show(MvCallTree *self, MvView *view, GHashTable *open_rows);
void mv_call_tree_clear(MvCallTree *self);
