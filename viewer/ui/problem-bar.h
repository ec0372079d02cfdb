/* The info bar for a lost link, lost events and missing symbols. It shows the gravest problem, and
 * the rest on request. Once closed, it returns only for a problem that is new. */
#pragma once

#include "viewer/ui/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvProblemBar, mv_problem_bar, MV, PROBLEM_BAR, GtkBox)

/* Both may be NULL. */
void mv_problem_bar_show(MvProblemBar *self, const MvView *view, const char *link_problem);
