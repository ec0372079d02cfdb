/* The source around a frame, with the cost of each line. */
#pragma once

#include "viewer/ui/model/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvSourceView, mv_source_view, MV, SOURCE_VIEW, GtkStack)

/* Shows the selection's frame at `index`. Either pointer may be NULL, which clears it. Emits
 * "loaded" (gboolean) once it knows whether there is a source. */
void mv_source_view_show(MvSourceView *self, MvView *view, MvSelection *selection, guint index);

/* At the selected line. */
void mv_source_view_open_in_editor(MvSourceView *self);
