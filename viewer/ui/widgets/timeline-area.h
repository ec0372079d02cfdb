/* The timeline. Dragging chooses a range, a click an instant, and Ctrl with the wheel zooms. */
#pragma once

#include "viewer/ui/model/session.h"

#include <gtk/gtk.h>

G_DECLARE_FINAL_TYPE(MvTimelineArea, mv_timeline_area, MV, TIMELINE_AREA, GtkDrawingArea)

/* `session` has a view, or is NULL. */
void mv_timeline_area_show(MvTimelineArea *self, MvSession *session);
