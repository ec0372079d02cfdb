/* The main window. It holds one capture at a time, which a feed may be filling. */
#pragma once

#include "viewer/ui/application.h"
#include "viewer/ui/feed.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvWindow, mv_window, MV, WINDOW, GtkApplicationWindow)

/* `startup` outlives the window. Its query applies to the first capture alone. */
MvWindow *mv_window_new(GtkApplication *application, const MvStartup *startup);
void mv_window_show_capture(MvWindow *self, MvCapture *capture);
void mv_window_show_feed(MvWindow *self, MvFeed *feed);
