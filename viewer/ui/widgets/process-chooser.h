/* A button that opens the tree of processes and the list of threads, to filter by either. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvProcessChooser, mv_process_chooser, MV, PROCESS_CHOOSER, GtkMenuButton)

/* `session` has a view, or is NULL. */
void mv_process_chooser_show(MvProcessChooser *self, MvSession *session);
