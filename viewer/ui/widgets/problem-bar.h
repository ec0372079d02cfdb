/* Says what makes the figures less than the whole truth, until it is closed or that changes. */
#pragma once

#include "viewer/ui/model/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvProblemBar, mv_problem_bar, MV, PROBLEM_BAR, GtkBox)

/* `view` and `link_problem` may be NULL. */
void mv_problem_bar_show(MvProblemBar *self, const MvView *view, const char *link_problem);
