/* The flame graph, scrolled by its own adjustment. A click selects a frame, and a double click
 * zooms to it.
 *
 * Signals: "row-selected" and "row-opened", each with an MvRow pointer. */
#pragma once

#include "viewer/ui/model/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvFlameArea, mv_flame_area, MV, FLAME_AREA, GtkDrawingArea)

/* `view` has a flame layout, or is NULL. `selected` may be NULL. */
void mv_flame_area_show(MvFlameArea *self, MvView *view, const MvRow *selected);
GtkAdjustment *mv_flame_area_get_adjustment(MvFlameArea *self);
