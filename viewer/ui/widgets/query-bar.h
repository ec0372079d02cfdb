/* What is being asked: Back and Forward, the metric, the process and the page; and below them what
 * the figures mean, with a chip for each filter. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvQueryBar, mv_query_bar, MV, QUERY_BAR, GtkBox)

/* `session` has a view, or is NULL. */
void mv_query_bar_show(MvQueryBar *self, MvSession *session);

/* Says what is taking long, or with NULL that nothing is. */
void mv_query_bar_show_work(MvQueryBar *self, const char *work);
