/* Draws a timeline with Cairo. It needs no widget, and so no display. */
#pragma once

#include "viewer/analysis/timeline.h"

#include <gdk/gdk.h>

typedef struct {
    const MvTimeline *timeline;
    int width;
    int height;
    GdkRGBA ink;
    GdkRGBA accent;
    PangoLayout *layout;
    guint64 selection_from; /* Equal if nothing is selected. */
    guint64 selection_to;
} MvPlot;

void mv_plot_draw(const MvPlot *self, cairo_t *cr);

/* A round number, within the timeline. Needs only `timeline` and `width`. */
guint64 mv_plot_tick_at(const MvPlot *self, double x);

const char *mv_track_title(MvTrack track);
