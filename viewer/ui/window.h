/* The main window. */
#pragma once

#include "viewer/ui/application.h"
#include "viewer/ui/model/feed.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvWindow, mv_window, MV, WINDOW, GtkApplicationWindow)

/* Sets up the shortcuts and the style that all windows share. */
void mv_application_set_up_style_and_shortcuts(GtkApplication *application);

/* `startup` outlives it. Its query applies to the first thing that the first window shows. */
MvWindow *mv_window_new(GtkApplication *application, const MvStartup *startup);

/* `device` is where a snapshot comes from, for its symbol paths; otherwise NULL. */
void mv_window_show_capture(MvWindow *self, MvCapture *capture, const char *device);
void mv_window_show_feed(MvWindow *self, MvFeed *feed);
