/* The part of a plot that follows the pointer: the selection, the cursor, and the legend with the
 * values under it. */
#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/draw/plot-frame.h"

#include <glib/gi18n.h>

enum { SWATCH = 16, SPACE = 5, GROUP_SPACE = 16, SHARE_NAME_LINES = 14 };

typedef struct {
    const MvPlotFrame *frame;
    double x;
    double middle;
    double end;
} Legend;

static gboolean has_any(const void *flags, gsize bytes)
{
    return memchr(flags, TRUE, bytes) != NULL;
}

/* In a lane of the device's memory, 0 means that there is no reading. */
static char *format_value(const MvCurve *series, guint column)
{
    double value = mv_curve_value(series, column);
    gboolean is_unknown = series->lane >= 0 && series->bytes && value == 0;
    return is_unknown ? g_strdup("—") : mv_curve_format(series, value);
}

/* Returns where the swatch goes, or a negative number if the entry does not fit. */
static double add_entry(Legend *self, const char *title, const char *value)
{
    const MvCanvas *canvas = self->frame->canvas;
    int title_room = SHARE_NAME_LINES * self->frame->line_height;
    int title_width = MIN(mv_canvas_measure(canvas, title), title_room);
    int value_width = value ? mv_canvas_measure(canvas, value) + SPACE : 0;
    double swatch = self->x, x = swatch + SWATCH + SPACE;
    if (x + title_width + value_width > self->end)
        return -1;
    x += mv_canvas_text(canvas, title, (MvTextPlace){ x, self->middle, 0, title_room, MV_FAINT });
    if (value)
        mv_canvas_text(canvas, value, (MvTextPlace){ x + SPACE, self->middle, 0, 0, 0 });
    /* In coarse steps, so that the next entry stays put while this one's value changes. */
    self->x = x + (value_width + GROUP_SPACE + 11) / 12 * 12; // NOLINT(bugprone-integer-division)
    return swatch;
}

static void add_series(Legend *self, const MvCurve *series, guint column)
{
    g_autofree char *value = format_value(series, column);
    g_autofree char *title =
        g_strdup_printf(series->uses_right_axis ? _("%s (right axis)") : "%s", series->title);
    double x = add_entry(self, title, value);
    if (x < 0)
        return;
    cairo_move_to(self->frame->canvas->cr, x, self->middle);
    cairo_rel_line_to(self->frame->canvas->cr, SWATCH, 0);
    mv_curve_stroke(series, self->frame->canvas);
    cairo_new_path(self->frame->canvas->cr);
}

static void add_patch(Legend *self, const char *title, const char *value, MvColour colour,
                      double alpha)
{
    double x = add_entry(self, title, value);
    if (x >= 0 && alpha > 0)
        mv_canvas_fill(self->frame->canvas, colour, alpha, x, self->middle - 5, SWATCH, 10);
    else if (x >= 0)
        mv_canvas_hatch(self->frame->canvas, x, self->middle - 5, SWATCH, 10);
}

static void draw_legend(const MvPlot *self, const MvPlotFrame *frame, guint64 tick)
{
    const MvTimeline *timeline = self->timeline;
    const MvCanvas *canvas = frame->canvas;
    Legend legend = { frame, frame->left, frame->line_height - 2, canvas->width - SPACE };
    guint column = mv_column_at(timeline, tick);
    add_series(&legend, frame->series, column);
    if (self->share && self->share->has_share) {
        g_autofree char *value =
            mv_format_bytes(self->share->share[mv_column_at(self->share, tick)]);
        g_autofree char *name = mv_brief_function(self->share_name);
        add_patch(&legend, mv_canvas_fit_name(canvas, name, SHARE_NAME_LINES * frame->line_height),
                  value, MV_ORANGE, 0.7);
    }
    for (int i = 1; i < frame->series_count; i++) {
        const MvCurve *series = &frame->series[i];
        if (series->lane < 0)
            add_series(&legend, series, column);
    }
    if (has_any(timeline->in_trouble[MV_TROUBLE_LOSS], MV_TIMELINE_COLUMNS))
        add_patch(&legend, _("Lost events"), NULL, MV_RED, 1);
    if (has_any(timeline->in_gap, sizeof timeline->in_gap))
        add_patch(&legend, _("Totals only"), NULL, canvas->ink, 0);
    if (has_any(timeline->in_trouble[MV_TROUBLE_PAUSE], MV_TIMELINE_COLUMNS))
        add_patch(&legend, _("Paused"), NULL, canvas->ink, 0.15);
    const MvCurve *last = &frame->series[frame->series_count - 1];
    if (last->lane >= 0 && last->lane < frame->lanes && !last->is_filled)
        add_series(&legend, last, column);
    if (self->hint &&
        legend.x + mv_canvas_measure(canvas, self->hint) < frame->left + frame->width) {
        mv_canvas_text(canvas, self->hint,
                       (MvTextPlace){ frame->left + frame->width, legend.middle, 1, 0, 0.5 });
    }
}

static void draw_lane_values(const MvPlotFrame *frame, guint column)
{
    for (int i = 0; i < frame->series_count; i++) {
        const MvCurve *series = &frame->series[i];
        if (series->lane < 0 || series->lane >= frame->lanes || !series->is_filled)
            continue;
        g_autofree char *value = format_value(series, column);
        double middle =
            frame->top + frame->chart_height + (series->lane + 0.5) * frame->lane_height;
        mv_canvas_text(
            frame->canvas, value,
            (MvTextPlace){ frame->left + frame->width + SPACE + 1, middle + 1, 0, 0, 0 });
    }
}

/* What lies outside is veiled, which leaves the selection in its own colours. */
static void draw_selection(const MvPlot *self, const MvPlotFrame *frame)
{
    const MvCanvas *canvas = frame->canvas;
    double from = mv_plot_frame_x(frame, self->selection_from);
    double to = mv_plot_frame_x(frame, self->selection_to), end = frame->left + frame->width;
    int top = frame->top - 2, height = frame->bottom - top;
    if (self->selection_to - self->selection_from > 1) {
        mv_canvas_fill(canvas, canvas->paper, 0.55, frame->left, top, from - frame->left, height);
        mv_canvas_fill(canvas, canvas->paper, 0.55, to, top, end - to, height);
        mv_canvas_fill(canvas, canvas->accent, 0.1, from, top, to - from, height);
    }
    mv_canvas_fill(canvas, canvas->accent, 1, from - 1, top, 2, height);
    mv_canvas_fill(canvas, canvas->accent, 1, to - 1, top, 2, height);
}

static void draw_baseline(const MvPlot *self, const MvPlotFrame *frame)
{
    const MvCanvas *canvas = frame->canvas;
    double from = mv_plot_frame_x(frame, self->baseline_from);
    double width = mv_plot_frame_x(frame, self->baseline_to) - from;
    mv_canvas_fill(canvas, canvas->ink, 0.1, from, frame->top, width, frame->bottom - frame->top);
    if (width > 2 * SWATCH) {
        mv_canvas_text(canvas, _("Baseline"),
                       (MvTextPlace){ from + width / 2, frame->top + frame->line_height / 2.0 + 1,
                                      0.5, width, MV_FAINT });
    }
}

static void draw_cursor(const MvPlotFrame *frame, guint64 tick)
{
    const MvCanvas *canvas = frame->canvas;
    const MvTimeline *timeline = frame->timeline;
    g_autofree char *time = mv_format_time(tick, (timeline->to_tick - timeline->from_tick) / 300);
    double x = mv_plot_frame_x(frame, tick), width = mv_canvas_measure(canvas, time) + 4 * SPACE;
    mv_canvas_fill(canvas, canvas->ink, 0.6, x, frame->top, 1, frame->bottom - frame->top);
    mv_canvas_fill(canvas, mv_colour_mix(canvas->ink, canvas->paper, 0.12), 1, (int)(x - width / 2),
                   frame->bottom + 3, width, frame->line_height + 2);
    mv_canvas_text(canvas, time,
                   (MvTextPlace){ x, frame->bottom + 4 + frame->line_height / 2.0, 0.5, 0, 0 });
}

void mv_plot_draw_overlay(const MvPlot *self, const MvCanvas *canvas)
{
    MvPlotFrame frame = mv_plot_frame(self->timeline, canvas);
    gboolean has_selection = self->selection_from != self->selection_to;
    guint64 tick = self->has_cursor ? self->cursor_tick
                   : has_selection  ? self->selection_to - 1
                                    : mv_timeline_last_living_tick(self->timeline);
    if (has_selection)
        draw_selection(self, &frame);
    if (self->baseline_from != self->baseline_to)
        draw_baseline(self, &frame);
    if (self->has_cursor)
        draw_cursor(&frame, tick);
    draw_legend(self, &frame, tick);
    draw_lane_values(&frame, mv_column_at(self->timeline, tick));
}

char *mv_plot_describe(const MvTimeline *timeline, guint64 tick)
{
    MvCurve series[MV_MAX_CURVES];
    g_autofree char *time = mv_format_time(tick, (timeline->to_tick - timeline->from_tick) / 300);
    GString *text = g_string_new(time);
    for (int i = 0, count = mv_list_curves(timeline, series); i < count; i++) {
        g_autofree char *value = format_value(&series[i], mv_column_at(timeline, tick));
        g_string_append_printf(text, "\n%s: %s", series[i].title, value);
    }
    if (timeline->mark_count)
        g_string_append_printf(g_string_append_c(text, '\n'), _("Marks: %u"), timeline->mark_count);
    return g_string_free(text, FALSE);
}
