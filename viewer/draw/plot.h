/* Draws a timeline: the heap, mappings and RSS in one chart, and below it a lane for each event,
 * for descriptors and threads if their number changes, and for the device's memory. */
#pragma once

#include "viewer/analysis/timeline/timeline.h"
#include "viewer/draw/canvas.h"

typedef struct {
    const MvTimeline *timeline;
    const MvTimeline *share; /* May be NULL, or span other ticks. */
    const char *share_name;
    guint64 peak_tick; /* 0: there is none to mark. */

    /* Each pair is equal if there is none. A selection of one tick is an instant. */
    guint64 selection_from;
    guint64 selection_to;
    guint64 baseline_from;
    guint64 baseline_to;

    gboolean has_cursor; /* The legend gives the values there, or else at the end. */
    guint64 cursor_tick;
    const char *hint; /* Shown if there is room; may be NULL. */
} MvPlot;

/* The first draws what depends on the timelines and the peak alone, and the second the rest. */
void mv_plot_draw_curves(const MvPlot *self, const MvCanvas *canvas);
void mv_plot_draw_overlay(const MvPlot *self, const MvCanvas *canvas);

/* The height that suits the timeline's lanes. */
int mv_plot_natural_height(const MvTimeline *timeline, const MvCanvas *canvas);

/* A round number, within the timeline. */
guint64 mv_plot_tick_at(const MvPlot *self, const MvCanvas *canvas, double x);

/* Every track's value at a tick, for a screen reader. */
char *mv_plot_describe(const MvTimeline *timeline, guint64 tick);
