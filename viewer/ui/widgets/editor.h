/* Opens a source file in the editor that is named in the preferences, or else in the desktop's. */
#pragma once

#include <gtk/gtk.h>

/* A failure is shown in a dialog over the window of `widget`. */
void mv_open_in_editor(GtkWidget *widget, const char *path, guint line);
