/* The part of a plot that stays while the pointer moves. */
#include "viewer/base/text.h"
#include "viewer/draw/plot-frame.h"

#include <glib/gi18n.h>
#include <math.h>

enum { LANE_SPACE = 3, MARK_SPACE = 4, LEAST_MARK_NAME_PIXELS = 14, GAP_PIXELS = 6 };

/* `source` has the series, and may span other ticks than the frame. */
typedef struct {
    const MvTimeline *source;
    double bottom;
    double height;
    double top_value;
} Scale;

/* The highest of the columns under a pixel, so that spikes survive. Negative outside the source. */
static double value_at_pixel(const MvPlotFrame *frame, const MvCurve *series,
                             const MvTimeline *source, int x)
{
    double span = (double)(source->to_tick - source->from_tick);
    double per_pixel = (double)(frame->timeline->to_tick - frame->timeline->from_tick) /
                       frame->width / span * MV_TIMELINE_COLUMNS;
    double start = ((double)frame->timeline->from_tick - (double)source->from_tick) / span *
                       MV_TIMELINE_COLUMNS +
                   x * per_pixel;
    if (start < 0 || start >= MV_TIMELINE_COLUMNS)
        return -1;
    double value = mv_curve_value(series, (guint)start);
    guint end = (guint)MIN(start + per_pixel + 1e-6, MV_TIMELINE_COLUMNS);
    for (guint column = (guint)start + 1; column < end; column++)
        value = MAX(value, mv_curve_value(series, column));
    return value;
}

/* Columns of whole pixels fill many times faster than a jagged polygon, and a bare line is stroked
 * only where it bends. */
static void draw_series(const MvPlotFrame *frame, const MvCurve *series, Scale scale, double alpha)
{
    cairo_t *cr = frame->canvas->cr;
    g_autofree double *heights = g_new(double, frame->width);
    for (int x = 0; x < frame->width; x++) {
        double value = value_at_pixel(frame, series, scale.source, x);
        heights[x] = value < 0 ? -1 : scale.height * MIN(value / scale.top_value, 1);
        if (series->is_filled && heights[x] >= 0.5)
            cairo_rectangle(cr, frame->left + x, scale.bottom, 1, -round(heights[x]));
    }
    mv_canvas_use(frame->canvas, series->colour, alpha);
    cairo_fill(cr);
    for (int x = 0; x < frame->width; x++) {
        gboolean is_level = x && x + 1 < frame->width && heights[x - 1] == heights[x] &&
                            heights[x + 1] == heights[x];
        if (heights[x] >= 0 && !is_level)
            cairo_line_to(cr, frame->left + x + 0.5, scale.bottom - heights[x]);
    }
    mv_curve_stroke(series, frame->canvas);
    cairo_new_path(cr);
}

static Scale scale_of(const MvPlotFrame *frame, const MvCurve *series)
{
    double bottom = frame->top + frame->chart_height + (series->lane + 1) * frame->lane_height;
    if (series->lane >= 0) {
        return (Scale){ frame->timeline, bottom, frame->lane_height - LANE_SPACE,
                        MAX(series->highest, 0.01) };
    }
    return (Scale){ frame->timeline, bottom, frame->chart_height,
                    frame->grid_lines * frame->grid_bytes[series->uses_right_axis] };
}

typedef enum { STRETCH_GAP, STRETCH_PAUSE, STRETCH_LOSS } Stretch;

/* A gap is all the time before a viewer connected, and its curves are true, so it gets only a strip
 * above them. */
static void draw_stretches(const MvPlotFrame *frame, const guint8 *columns, Stretch kind)
{
    const MvCanvas *canvas = frame->canvas;
    double scale = (double)frame->width / MV_TIMELINE_COLUMNS;
    for (int column = 0, first = 0; column < MV_TIMELINE_COLUMNS; column++) {
        first = columns[column] ? first : column + 1;
        if (!columns[column] || (column + 1 < MV_TIMELINE_COLUMNS && columns[column + 1]))
            continue;
        double x = frame->left + floor(first * scale), width = ceil((column + 1 - first) * scale);
        if (kind == STRETCH_GAP)
            mv_canvas_hatch(canvas, x, frame->top - GAP_PIXELS, width, GAP_PIXELS);
        else if (kind == STRETCH_PAUSE)
            mv_canvas_fill(canvas, canvas->ink, 0.12, x, frame->top, width, frame->chart_height);
        else
            mv_canvas_fill(canvas, MV_RED, 1, x, frame->top + frame->chart_height - 4,
                           MAX(width, 3), 4);
    }
}

/* From the right, so that each name knows how much room it has. */
static void draw_marks(const MvPlotFrame *frame)
{
    const MvCanvas *canvas = frame->canvas;
    int next_x = frame->left + frame->width + LEAST_MARK_NAME_PIXELS + MARK_SPACE;
    for (int column = MV_TIMELINE_COLUMNS; column--;) {
        const MvTimelineMark *mark = &frame->timeline->marks[column];
        int x = frame->left + column * frame->width / MV_TIMELINE_COLUMNS;
        if (!mark->number || x == next_x)
            continue;
        mv_canvas_fill(canvas, canvas->ink, 0.5, x, frame->top, 1, frame->bottom - frame->top);
        if (next_x - x - MARK_SPACE >= LEAST_MARK_NAME_PIXELS) {
            g_autofree char *label = mv_make_printable(mark->label);
            g_autofree char *name = g_strchomp(g_strdup_printf("%u %s", mark->number, label));
            int room = next_x - x - MARK_SPACE;
            mv_canvas_fill(canvas, mv_colour_mix(MV_YELLOW, canvas->paper, 0.45), 1, x + 1,
                           frame->top,
                           MIN(mv_canvas_measure(canvas, name) + 2 * MARK_SPACE, room + 2),
                           frame->line_height);
            mv_canvas_text(
                canvas, name,
                (MvTextPlace){ x + MARK_SPACE, frame->top + frame->line_height / 2.0, 0, room, 0 });
        }
        next_x = x;
    }
}

static void draw_peak(const MvPlotFrame *frame, guint64 tick)
{
    const MvTimeline *timeline = frame->timeline;
    if (!tick || tick < timeline->from_tick || tick >= timeline->to_tick)
        return;
    cairo_t *cr = frame->canvas->cr;
    Scale scale = scale_of(frame, &frame->series[0]);
    double x = MIN(mv_plot_frame_x(frame, tick), frame->left + frame->width - 1), bytes = 0;
    for (int near = -1; near <= 1; near++)
        bytes =
            MAX(bytes, value_at_pixel(frame, frame->series, timeline, (int)x - frame->left + near));
    cairo_move_to(cr, x, scale.bottom - scale.height * MIN(bytes / scale.top_value, 1) - 1);
    cairo_rel_line_to(cr, -4, -6);
    cairo_rel_line_to(cr, 8, 0);
    mv_canvas_use(frame->canvas, frame->canvas->ink, 0.8);
    cairo_fill(cr);
}

void mv_plot_draw_curves(const MvPlot *self, const MvCanvas *canvas)
{
    MvPlotFrame frame = mv_plot_frame(self->timeline, canvas);
    mv_plot_frame_draw_axes(&frame);
    guint8 in_gap[MV_TIMELINE_COLUMNS];
    for (int column = 0; column < MV_TIMELINE_COLUMNS; column++)
        in_gap[column] = self->timeline->in_gap[column] != 0;
    draw_stretches(&frame, in_gap, STRETCH_GAP);
    draw_stretches(&frame, self->timeline->in_trouble[MV_TROUBLE_PAUSE], STRETCH_PAUSE);
    for (int i = 0; i < frame.series_count; i++) {
        const MvCurve *series = &frame.series[i];
        if (series->lane < frame.lanes)
            draw_series(&frame, series, scale_of(&frame, series), 0.2);
        if (i == 0 && self->share && self->share->has_share) {
            MvCurve share = { .colour = MV_ORANGE, .is_filled = TRUE, .bytes = self->share->share };
            Scale scale = scale_of(&frame, series);
            scale.source = self->share;
            draw_series(&frame, &share, scale, 0.5);
        }
    }
    draw_stretches(&frame, self->timeline->in_trouble[MV_TROUBLE_LOSS], STRETCH_LOSS);
    draw_marks(&frame);
    draw_peak(&frame, self->peak_tick);
}
