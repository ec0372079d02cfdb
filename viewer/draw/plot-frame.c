#include "viewer/draw/plot-frame.h"

#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* In lines of text. */
enum { AXIS_LINES = 5, NATURAL_CHART_LINES = 6, LEAST_CHART_LINES = 3, TIME_LABEL_LINES = 7 };
enum { MAX_NATURAL_LANES = 3, LABEL_SPACE = 6 };

/* RSS can be so much higher that the heap would lie flat. Such a track gets the right-hand axis. */
static gboolean dwarfs_heap(const MvTimeline *timeline, MvTrack track)
{
    const guint64 *highest = timeline->highest;
    return highest[MV_TRACK_HEAP] && highest[track] / 3 > highest[MV_TRACK_HEAP];
}

/* The dashes tell the tracks apart without colour. */
int mv_list_curves(const MvTimeline *timeline, MvCurve out[MV_MAX_CURVES])
{
    const MvCurve tracks[MV_TRACKS] = {
        [MV_TRACK_HEAP] = { _("Heap"), MV_BLUE, .is_filled = TRUE },
        [MV_TRACK_MAPPED] = { _("Mapped"), MV_BROWN, .dashes = { 6, 3 } },
        [MV_TRACK_RSS] = { _("RSS"), MV_PURPLE, .dashes = { 2, 2 } },
    };
    int count = 0, lane = 0;
    for (MvTrack track = 0; track < MV_TRACKS; track++) {
        MvCurve *series = &out[count];
        *series = tracks[track];
        series->bytes = timeline->bytes[track];
        series->highest = (double)timeline->highest[track];
        series->lane = -1;
        series->uses_right_axis = dwarfs_heap(timeline, track);
        count += track == MV_TRACK_HEAP || timeline->highest[track];
    }
    for (MvTrack track = MV_TRACKS; track < MV_TRACKS_AND_COUNTS; track++) {
        gboolean is_threads = track == MV_TRACK_THREADS;
        if (timeline->varies[track])
            out[count++] = (MvCurve){ is_threads ? _("Threads") : _("Open files"),
                                      is_threads ? MV_PINK : MV_GREEN,
                                      .is_filled = TRUE,
                                      .is_count = TRUE,
                                      .bytes = timeline->bytes[track],
                                      .highest = (double)timeline->highest[track],
                                      .lane = lane++ };
    }
    for (guint i = 0; i < timeline->event_count && lane < MV_MAX_LANES - 1; i++) {
        const MvEventTrack *event = &timeline->events[i];
        g_autofree char *name = mv_make_printable(event->name);
        out[count++] = (MvCurve){ event->is_cpu ? _("CPU") : g_intern_string(name),
                                  MV_TEAL,
                                  .is_filled = TRUE,
                                  .rates = event->rate,
                                  .is_cpu = event->is_cpu,
                                  .highest = event->highest,
                                  .lane = lane++ };
    }
    const guint64 *highest = timeline->device_highest;
    double most = (double)MAX(highest[MV_DEVICE_AVAILABLE], highest[MV_DEVICE_PAGE_CACHE]);
    if (highest[MV_DEVICE_AVAILABLE]) {
        out[count++] = (MvCurve){ _("Available"),    MV_GREY,
                                  .is_filled = TRUE, .bytes = timeline->device[MV_DEVICE_AVAILABLE],
                                  .highest = most,   .lane = lane };
    }
    if (highest[MV_DEVICE_AVAILABLE] && highest[MV_DEVICE_PAGE_CACHE]) {
        out[count++] =
            (MvCurve){ _("Page cache"),    MV_BROWN,
                       .dashes = { 2, 2 }, .bytes = timeline->device[MV_DEVICE_PAGE_CACHE],
                       .highest = most,    .lane = lane };
    }
    return count;
}

guint mv_column_at(const MvTimeline *timeline, guint64 tick)
{
    return MIN(mv_timeline_column(timeline, tick), MV_TIMELINE_COLUMNS - 1);
}

double mv_curve_value(const MvCurve *self, guint column)
{
    /* The device's readings end a little before the capture does, and 0 stands for none. */
    for (guint least = column - MIN(column, MV_TIMELINE_COLUMNS / 10);
         self->lane >= 0 && self->bytes && !self->is_count && !self->bytes[column] &&
         column > least;)
        column--;
    return self->bytes ? (double)self->bytes[column] : self->rates[column];
}

char *mv_curve_format(const MvCurve *self, double value)
{
    guint64 whole = (guint64)CLAMP(value, 0, 0x1p62);
    if (self->bytes)
        return self->is_count ? mv_format_count(whole) : mv_format_bytes(whole);
    g_autofree char *count = mv_format_count(whole);
    return self->is_cpu ? g_strdup_printf("%.*f%%", value < 0.1, value * 100)
                        : g_strdup_printf(_("%s/s"), count);
}

void mv_curve_stroke(const MvCurve *self, const MvCanvas *canvas)
{
    mv_canvas_use(canvas, self->colour, 1);
    cairo_set_line_width(canvas->cr, self->lane < 0 ? 1.5 : 1);
    cairo_set_line_join(canvas->cr, CAIRO_LINE_JOIN_BEVEL);
    cairo_set_dash(canvas->cr, self->dashes, self->dashes[0] > 0 ? 2 : 0, 0);
    cairo_stroke_preserve(canvas->cr);
    cairo_set_dash(canvas->cr, NULL, 0, 0);
}

static double round_grid_bytes(const MvPlotFrame *self, double highest)
{
    double least = CLAMP(highest, 1024, 0x1p61) / self->grid_lines,
           power = exp2(floor(log2(least)));
    return ceil(least / power * 2) * power / 2;
}

static double choose_grid_bytes(const MvPlotFrame *self, gboolean is_right)
{
    double highest = 0;
    for (int i = 0; i < self->series_count; i++) {
        if (self->series[i].lane < 0 && self->series[i].uses_right_axis == is_right)
            highest = MAX(highest, self->series[i].highest);
    }
    return round_grid_bytes(self, highest);
}

MvPlotFrame mv_plot_frame(const MvTimeline *timeline, const MvCanvas *canvas)
{
    int line = mv_canvas_line_height(canvas);
    MvPlotFrame self = { timeline, canvas, .line_height = line, .lane_height = line + LABEL_SPACE };
    self.series_count = mv_list_curves(timeline, self.series);
    self.left = AXIS_LINES * line;
    self.width = MAX(canvas->width - 2 * self.left, 1);
    self.top = 2 * line;
    self.bottom = MAX(canvas->height - line - LABEL_SPACE, self.top + 1);
    int spare = MAX(self.bottom - self.top - LEAST_CHART_LINES * line, 0);
    self.wanted_lanes = self.series[self.series_count - 1].lane + 1;
    self.lanes = MIN(self.wanted_lanes, spare / self.lane_height);
    if (self.lanes)
        self.lane_height = CLAMP(spare / (self.lanes + 4), self.lane_height, 3 * line);
    self.chart_height = self.bottom - self.top - self.lanes * self.lane_height;
    self.grid_lines = MAX(self.chart_height / (2 * line), 1);
    self.grid_bytes[0] = choose_grid_bytes(&self, FALSE);
    self.grid_bytes[1] = choose_grid_bytes(&self, TRUE);
    return self;
}

MvPlotFrame mv_plot_frame_for_bytes(const MvTimeline *timeline, const MvCanvas *canvas,
                                    double highest)
{
    int line = mv_canvas_line_height(canvas);
    MvPlotFrame self = { timeline, canvas, .line_height = line, .left = AXIS_LINES * line,
                         .top = line };
    self.width = MAX(canvas->width - self.left - line, 1);
    self.bottom = MAX(canvas->height - line - 2 * LABEL_SPACE, self.top + 1);
    self.chart_height = self.bottom - self.top;
    self.grid_lines = MAX(self.chart_height / (2 * line), 1);
    self.grid_bytes[0] = round_grid_bytes(&self, highest);
    self.grid_lines =
        CLAMP((int)ceil(MIN(highest, 0x1p61) / self.grid_bytes[0]), 1, self.grid_lines);
    return self;
}

int mv_plot_natural_height(const MvTimeline *timeline, const MvCanvas *canvas)
{
    MvPlotFrame frame = mv_plot_frame(timeline, canvas);
    int line = frame.line_height, lanes = MIN(frame.wanted_lanes, MAX_NATURAL_LANES);
    return frame.top + (NATURAL_CHART_LINES - MIN(lanes, 3) / 2) * line +
           (lanes + 1) * (line + LABEL_SPACE);
}

double mv_plot_frame_x(const MvPlotFrame *self, guint64 tick)
{
    const MvTimeline *timeline = self->timeline;
    guint64 offset = CLAMP(tick, timeline->from_tick, timeline->to_tick) - timeline->from_tick;
    return self->left +
           round((double)offset * self->width / (double)(timeline->to_tick - timeline->from_tick));
}

guint64 mv_plot_tick_at(const MvPlot *self, const MvCanvas *canvas, double x)
{
    const MvTimeline *timeline = self->timeline;
    MvPlotFrame frame = mv_plot_frame(timeline, canvas);
    double fraction = (x - frame.left) / frame.width;
    double span = (double)(timeline->to_tick - timeline->from_tick);
    if (fraction <= 0 || fraction >= 1)
        return fraction <= 0 ? timeline->from_tick : timeline->to_tick;
    double step = pow(10, MAX(floor(log10(3 * span / frame.width)), 0));
    guint64 tick = (guint64)(round(((double)timeline->from_tick + fraction * span) / step) * step);
    return CLAMP(tick, timeline->from_tick, timeline->to_tick);
}

static void draw_byte_axes(const MvPlotFrame *self)
{
    gboolean has_right = FALSE;
    for (int i = 0; i < self->series_count; i++)
        has_right |= self->series[i].uses_right_axis;
    for (int line = 0; line <= self->grid_lines; line++) {
        double y = self->top + round(self->chart_height * (1 - (double)line / self->grid_lines));
        for (gboolean is_right = FALSE; line && is_right <= has_right; is_right++) {
            g_autofree char *label = mv_format_bytes((guint64)(line * self->grid_bytes[is_right]));
            double x = is_right ? self->left + self->width + LABEL_SPACE : self->left - LABEL_SPACE;
            mv_canvas_text(self->canvas, label, (MvTextPlace){ x, y, !is_right, 0, MV_FAINT });
        }
        mv_canvas_fill(self->canvas, self->canvas->ink, line ? 0.08 : 0.3, self->left, y,
                       self->width, 1);
    }
}

static guint64 choose_time_step(guint64 least_ticks)
{
    static const guint64 steps[] = { 1,       2,        5,        10,      20,     50,      100,
                                     200,     500,      1000,     2000,    5000,   10000,   15000,
                                     30000,   60000,    120000,   300000,  600000, 1800000, 3600000,
                                     7200000, 21600000, 43200000, 86400000 };
    for (gsize i = 0; i < G_N_ELEMENTS(steps); i++) {
        if (steps[i] >= least_ticks)
            return steps[i];
    }
    guint64 day = steps[G_N_ELEMENTS(steps) - 1];
    return (least_ticks / day + 1) * day;
}

static void draw_time_axis(const MvPlotFrame *self)
{
    guint64 from = self->timeline->from_tick, to = self->timeline->to_tick;
    guint64 step =
        choose_time_step((to - from) * TIME_LABEL_LINES * self->line_height / self->width);
    for (guint64 tick = (from + step - 1) / step * step; tick <= to; tick += step) {
        g_autofree char *label = mv_format_time(tick, step);
        double x = mv_plot_frame_x(self, tick);
        mv_canvas_text(
            self->canvas, label,
            (MvTextPlace){ x, self->bottom + 4 + self->line_height / 2.0, 0.5, 0, MV_FAINT });
        mv_canvas_fill(self->canvas, self->canvas->ink, 0.3, x, self->bottom + 1, 1, 3);
    }
}

void mv_plot_frame_draw_axes(const MvPlotFrame *self)
{
    draw_byte_axes(self);
    draw_time_axis(self);
    for (int i = 0; i < self->series_count; i++) {
        const MvCurve *series = &self->series[i];
        if (series->lane < 0 || series->lane >= self->lanes || !series->is_filled)
            continue;
        int bottom = self->top + self->chart_height + (series->lane + 1) * self->lane_height;
        mv_canvas_text(self->canvas, series->title,
                       (MvTextPlace){ self->left - LABEL_SPACE,
                                      bottom - self->lane_height / 2.0 + 1, 1,
                                      self->left - LABEL_SPACE - 2, MV_FAINT });
        mv_canvas_fill(self->canvas, self->canvas->ink, 0.3, self->left, bottom, self->width, 1);
    }
}
