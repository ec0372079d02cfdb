/* The geometry, axes and series that the parts of a plot share. */
#pragma once

#include "viewer/draw/plot.h"

enum { MV_MAX_LANES = 8, MV_MAX_CURVES = MV_TRACKS + MV_MAX_LANES + 1 };

/* One curve. Exactly one of `bytes` and `rates` is set. */
typedef struct {
    const char *title;
    MvColour colour;
    double dashes[2];
    const guint64 *bytes;
    const double *rates;
    double highest;
    int lane; /* -1: the chart. */
    gboolean uses_right_axis;
    gboolean is_filled;
    gboolean is_cpu;
    gboolean is_count; /* `bytes` holds counts. */
} MvCurve;

typedef struct {
    const MvTimeline *timeline;
    const MvCanvas *canvas;
    MvCurve series[MV_MAX_CURVES];
    int series_count;
    int wanted_lanes;
    int lanes; /* Those that fit. */
    int line_height;
    int lane_height;
    int left;
    int width;
    int top;
    int chart_height;
    int bottom; /* Of the last lane. */
    int grid_lines;
    double grid_bytes[2]; /* Between two lines, on the left and the right axis. */
} MvPlotFrame;

MvPlotFrame mv_plot_frame(const MvTimeline *timeline, const MvCanvas *canvas);
/* One with no series, whose axis reaches `highest` bytes. */
MvPlotFrame mv_plot_frame_for_bytes(const MvTimeline *timeline, const MvCanvas *canvas,
                                    double highest);
void mv_plot_frame_draw_axes(const MvPlotFrame *self);
double mv_plot_frame_x(const MvPlotFrame *self, guint64 tick);

int mv_list_curves(const MvTimeline *timeline, MvCurve out[MV_MAX_CURVES]);
guint mv_column_at(const MvTimeline *timeline, guint64 tick);
double mv_curve_value(const MvCurve *self, guint column);
char *mv_curve_format(const MvCurve *self, double value);

/* Strokes the current path in the series' style, and keeps it. */
void mv_curve_stroke(const MvCurve *self, const MvCanvas *canvas);
