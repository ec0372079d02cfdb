#include "viewer/ui/plot.h"

#include "viewer/analysis/text.h"

#include <glib/gi18n.h>
#include <math.h>

enum { LEFT = 76, RIGHT = 76, TOP = 30, BOTTOM = 24, TIME_LABEL_PIXELS = 100, GRID_PIXELS = 30 };

/* The dashes tell the tracks apart without colour, and the colours suit light and dark themes. */
static const struct {
    const char *title;
    GdkRGBA colour;
    double dashes[2];
} tracks[MV_TRACKS] = {
    [MV_TRACK_HEAP] = { N_("Heap"), { 0.21, 0.52, 0.89, 1 }, { 0, 0 } },
    [MV_TRACK_MAPPED] = { N_("Mapped"), { 0.90, 0.45, 0.05, 1 }, { 6, 3 } },
    [MV_TRACK_RSS] = { N_("RSS"), { 0.66, 0.42, 0.76, 1 }, { 2, 2 } },
};

const char *mv_track_title(MvTrack track)
{
    return _(tracks[track].title);
}

static int inner_width(const MvPlot *self)
{
    return MAX(self->width - LEFT - RIGHT, 1);
}

static int inner_height(const MvPlot *self)
{
    return MAX(self->height - TOP - BOTTOM, 1);
}

static double x_of(const MvPlot *self, guint64 tick)
{
    const MvTimeline *timeline = self->timeline;
    guint64 offset = CLAMP(tick, timeline->from_tick, timeline->to_tick) - timeline->from_tick;
    return LEFT + round((double)offset * inner_width(self) /
                        (double)(timeline->to_tick - timeline->from_tick));
}

guint64 mv_plot_tick_at(const MvPlot *self, double x)
{
    const MvTimeline *timeline = self->timeline;
    double fraction = CLAMP((x - LEFT) / inner_width(self), 0, 1);
    double span = (double)(timeline->to_tick - timeline->from_tick);
    if (fraction <= 0 || fraction >= 1)
        return fraction <= 0 ? timeline->from_tick : timeline->to_tick;
    double step = pow(10, MAX(floor(log10(3 * span / inner_width(self))), 0));
    guint64 tick = (guint64)(round(((double)timeline->from_tick + fraction * span) / step) * step);
    return CLAMP(tick, timeline->from_tick, timeline->to_tick);
}

static void set_colour(cairo_t *cr, const GdkRGBA *colour, double alpha)
{
    cairo_set_source_rgba(cr, colour->red, colour->green, colour->blue, alpha);
}

/* `alignment` is 0 for text that starts at `x`, and 1 for text that ends there. Returns its width.
 */
static int draw_text(const MvPlot *self, cairo_t *cr, const char *text, double x, double middle_y,
                     double alignment)
{
    int width, height;
    pango_layout_set_text(self->layout, text, -1);
    pango_layout_get_pixel_size(self->layout, &width, &height);
    set_colour(cr, &self->ink, 0.75);
    cairo_move_to(cr, round(MIN(x - width * alignment, self->width - width - 2)),
                  round(middle_y - height / 2.0));
    pango_cairo_show_layout(cr, self->layout);
    cairo_new_path(cr);
    return width;
}

/* RSS can be so much higher that the heap would lie flat. Such a track gets the right-hand axis. */
static gboolean uses_right_axis(const MvPlot *self, MvTrack track)
{
    const guint64 *highest = self->timeline->highest;
    return highest[MV_TRACK_HEAP] && highest[track] / 4 > highest[MV_TRACK_HEAP];
}

/* The bytes between two lines of the grid, of which an axis has `lines` above zero. */
static double choose_byte_step(const MvPlot *self, gboolean is_right, int lines)
{
    double highest = 1024;
    for (MvTrack track = 0; track < MV_TRACKS; track++) {
        if (uses_right_axis(self, track) == is_right)
            highest = MAX(highest, (double)MIN(self->timeline->highest[track], G_MAXINT64 / 4));
    }
    double power = exp2(floor(log2(highest / lines)));
    return ceil(highest / lines / power * 2) * power / 2;
}

static int count_grid_lines(const MvPlot *self)
{
    return MAX(inner_height(self) / GRID_PIXELS, 1);
}

static void draw_byte_axes(const MvPlot *self, cairo_t *cr)
{
    int lines = count_grid_lines(self);
    gboolean has_right =
        uses_right_axis(self, MV_TRACK_MAPPED) || uses_right_axis(self, MV_TRACK_RSS);
    for (int line = 0; line <= lines; line++) {
        double y = TOP + round(inner_height(self) * (1 - (double)line / lines));
        for (gboolean is_right = FALSE; is_right <= has_right; is_right++) {
            g_autofree char *label =
                mv_format_bytes((guint64)(line * choose_byte_step(self, is_right, lines)));
            draw_text(self, cr, label, is_right ? self->width - RIGHT + 6 : LEFT - 6, y, !is_right);
        }
        set_colour(cr, &self->ink, line ? 0.1 : 0.35);
        cairo_rectangle(cr, LEFT, y, inner_width(self), 1);
        cairo_fill(cr);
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

static void draw_time_axis(const MvPlot *self, cairo_t *cr)
{
    guint64 from = self->timeline->from_tick, to = self->timeline->to_tick;
    guint64 step = choose_time_step((to - from) * TIME_LABEL_PIXELS / inner_width(self));
    for (guint64 tick = (from + step - 1) / step * step; tick <= to; tick += step) {
        g_autofree char *label = mv_format_time(tick, step);
        draw_text(self, cr, label, x_of(self, tick), self->height - BOTTOM / 2.0 + 2, 0.5);
        set_colour(cr, &self->ink, 0.35);
        cairo_rectangle(cr, x_of(self, tick), self->height - BOTTOM + 1, 1, 4);
        cairo_fill(cr);
    }
}

static void hatch(const MvPlot *self, cairo_t *cr, double y, double height)
{
    cairo_save(cr);
    cairo_clip(cr);
    for (int x = -(int)height; x < self->width; x += 7) {
        cairo_move_to(cr, x, y + height);
        cairo_rel_line_to(cr, height, -height);
    }
    set_colour(cr, &self->ink, 0.22);
    cairo_set_line_width(cr, 1);
    cairo_stroke(cr);
    cairo_restore(cr);
}

static gboolean draw_gaps(const MvPlot *self, cairo_t *cr)
{
    const gboolean *in_gap = self->timeline->in_gap;
    double scale = (double)inner_width(self) / MV_TIMELINE_COLUMNS;
    gboolean has_gap = FALSE;
    for (int column = 0, first = 0; column < MV_TIMELINE_COLUMNS; column++) {
        if (!in_gap[column]) {
            first = column + 1;
        } else if (column + 1 == MV_TIMELINE_COLUMNS || !in_gap[column + 1]) {
            cairo_rectangle(cr, LEFT + floor(first * scale), TOP,
                            ceil((column + 1 - first) * scale), inner_height(self));
            has_gap = TRUE;
        }
    }
    if (has_gap)
        hatch(self, cr, TOP, inner_height(self));
    return has_gap;
}

static void stroke_track(cairo_t *cr, MvTrack track)
{
    set_colour(cr, &tracks[track].colour, 1);
    cairo_set_line_width(cr, 1.5);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_BEVEL);
    cairo_set_dash(cr, tracks[track].dashes, tracks[track].dashes[0] > 0 ? 2 : 0, 0);
    cairo_stroke_preserve(cr);
    cairo_set_dash(cr, NULL, 0, 0);
}

static void draw_track(const MvPlot *self, cairo_t *cr, MvTrack track)
{
    int lines = count_grid_lines(self);
    double top_bytes = lines * choose_byte_step(self, uses_right_axis(self, track), lines);
    int width = inner_width(self), height = inner_height(self);
    for (int x = 0; x < width; x++) {
        int column = x * MV_TIMELINE_COLUMNS / width, end = (x + 1) * MV_TIMELINE_COLUMNS / width;
        guint64 bytes = self->timeline->bytes[track][column];
        while (++column < end)
            bytes = MAX(bytes, self->timeline->bytes[track][column]);
        cairo_line_to(cr, LEFT + x + 0.5, TOP + height * (1 - MIN((double)bytes / top_bytes, 1)));
    }
    stroke_track(cr, track);
    if (track == MV_TRACK_HEAP) {
        cairo_line_to(cr, LEFT + width, TOP + height);
        cairo_line_to(cr, LEFT, TOP + height);
        set_colour(cr, &tracks[track].colour, 0.25);
        cairo_fill(cr);
    }
    cairo_new_path(cr);
}

static void draw_legend(const MvPlot *self, cairo_t *cr, gboolean has_gap)
{
    enum { SWATCH = 22, SPACE = 6, GROUP_SPACE = 20, MIDDLE = TOP / 2 };
    double x = LEFT;
    for (MvTrack track = 0; track < MV_TRACKS; track++) {
        if (track != MV_TRACK_HEAP && !self->timeline->highest[track])
            continue;
        cairo_move_to(cr, x, MIDDLE);
        cairo_rel_line_to(cr, SWATCH, 0);
        stroke_track(cr, track);
        cairo_new_path(cr);
        x += SWATCH + SPACE;
        g_autofree char *title = g_strdup_printf(
            uses_right_axis(self, track) ? _("%s (right axis)") : "%s", mv_track_title(track));
        x += draw_text(self, cr, title, x, MIDDLE, 0) + GROUP_SPACE;
    }
    if (has_gap) {
        cairo_rectangle(cr, x, MIDDLE - SPACE, SWATCH, 2 * SPACE);
        hatch(self, cr, 0, TOP);
        draw_text(self, cr, _("Totals only"), x + SWATCH + SPACE, MIDDLE, 0);
    }
    if (self->selection_from == self->selection_to)
        draw_text(self, cr, _("Drag to select a range"), self->width - RIGHT, MIDDLE, 1);
}

static char *name_mark(const MvTimelineMark *mark)
{
    g_autofree char *label = mv_make_printable(mark->label);
    return g_strdup_printf("%u %s", mark->number, label);
}

/* From the right, so that each name knows how much room it has. */
static void draw_marks(const MvPlot *self, cairo_t *cr)
{
    enum { SPACE = 4, LEAST_NAME_PIXELS = 14, MIDDLE = TOP + 9 };
    int next_x = self->width - RIGHT + LEAST_NAME_PIXELS + SPACE;
    pango_layout_set_ellipsize(self->layout, PANGO_ELLIPSIZE_END);
    for (int column = MV_TIMELINE_COLUMNS; column--;) {
        const MvTimelineMark *mark = &self->timeline->marks[column];
        int x = LEFT + column * inner_width(self) / MV_TIMELINE_COLUMNS;
        if (!mark->number || x == next_x)
            continue;
        set_colour(cr, &self->ink, 0.45);
        cairo_rectangle(cr, x, TOP, 1, inner_height(self));
        cairo_fill(cr);
        if (next_x - x - SPACE >= LEAST_NAME_PIXELS) {
            g_autofree char *name = name_mark(mark);
            pango_layout_set_width(self->layout, (next_x - x - SPACE) * PANGO_SCALE);
            draw_text(self, cr, g_strchomp(name), x + SPACE, MIDDLE, 0);
        }
        next_x = x;
    }
    pango_layout_set_width(self->layout, -1);
}

static void draw_selection(const MvPlot *self, cairo_t *cr)
{
    double from = x_of(self, self->selection_from), to = x_of(self, self->selection_to);
    set_colour(cr, &self->accent, 0.18);
    cairo_rectangle(cr, from, TOP, to - from, inner_height(self));
    cairo_fill(cr);
    set_colour(cr, &self->ink, 0.7);
    cairo_rectangle(cr, from, TOP, 1, inner_height(self));
    cairo_rectangle(cr, to, TOP, 1, inner_height(self));
    cairo_fill(cr);
}

void mv_plot_draw(const MvPlot *self, cairo_t *cr)
{
    draw_byte_axes(self, cr);
    draw_time_axis(self, cr);
    draw_legend(self, cr, draw_gaps(self, cr));
    for (MvTrack track = 0; track < MV_TRACKS; track++) {
        if (self->timeline->highest[track])
            draw_track(self, cr, track);
    }
    draw_marks(self, cr);
    if (self->selection_from != self->selection_to)
        draw_selection(self, cr);
}
