/* A bar that says why the figures are incomplete or inexact. It stays until the user closes it or
 * the reasons change. */
#pragma once

#include "viewer/ui/model/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvProblemBar, mv_problem_bar, MV, PROBLEM_BAR, GtkBox)

/* `view` and `link_problem` may be NULL. */
void mv_problem_bar_show(MvProblemBar *self, const MvView *view, const char *link_problem);
