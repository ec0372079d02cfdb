/* The timeline. Emits "range-selected" with two ticks while a range is dragged, and with 0 and
 * MV_TICK_END for a click. */
#pragma once

#include "viewer/ui/view.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvTimelineArea, mv_timeline_area, MV, TIMELINE_AREA, GtkDrawingArea)

/* Accepts NULL. */
void mv_timeline_area_show(MvTimelineArea *self, MvView *view);
