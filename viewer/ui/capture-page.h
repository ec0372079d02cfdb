/* An open capture: the timeline, the choosers that change the session's query, and a stack of pages
 * that each draw its view. */
#pragma once

#include "viewer/ui/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvCapturePage, mv_capture_page, MV, CAPTURE_PAGE, GtkBox)

/* Shows the session's view, or nothing for NULL. `link_problem` may be NULL. */
void mv_capture_page_show(MvCapturePage *self, MvSession *session, const char *link_problem);
