/* The processes that run on a device, with buttons to inspect one, attach to it or detach from it.
 * It asks for the list only while it is in sight.
 *
 * Signals: "process-chosen" (guint64, the serial of one that is traced), "inspected" (the path of
 * the capture). */
#pragma once

#include "viewer/ui/model/remote.h"
#include "viewer/ui/model/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvProcessesPage, mv_processes_page, MV, PROCESSES_PAGE, GtkBox)

/* `view` tells what grows. Both are NULL if there is no device. */
void mv_processes_page_show(MvProcessesPage *self, MvRemote *remote, MvView *view);
void mv_processes_page_start_search(MvProcessesPage *self);
