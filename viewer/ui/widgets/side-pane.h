/* Follows the selection: its name and cost, and its stack or its source. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvSidePane, mv_side_pane, MV, SIDE_PANE, GtkBox)

/* `session` has a view, or is NULL. */
void mv_side_pane_show(MvSidePane *self, MvSession *session);
