/* All that the window shows of a capture: the timeline, the query, a page and the side pane. */
#pragma once

#include "viewer/ui/model/feed.h"
#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvCapturePage, mv_capture_page, MV, CAPTURE_PAGE, GtkBox)

/* `session` has a view, or is NULL. `feed` may be NULL. */
void mv_capture_page_show(MvCapturePage *self, MvSession *session, MvFeed *feed);
void mv_capture_page_show_work(MvCapturePage *self, const char *work);
void mv_capture_page_start_search(MvCapturePage *self);
