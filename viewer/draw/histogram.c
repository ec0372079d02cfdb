#include "viewer/draw/histogram.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>
#include <math.h>

enum { LEAST_BUCKETS = 8, SPACE = 4, SWATCH = 10, LABEL_SPACE = 10 };

static char *format_edge(guint64 value, gboolean is_lifetime)
{
    static const char *const units[] = { N_("%lu B"), N_("%lu KiB"), N_("%lu MiB"), N_("%lu GiB") };
    if (is_lifetime && value < 1000)
        return g_strdup_printf(_("%u ms"), (guint)value);
    if (is_lifetime)
        return mv_format_time(value, 1000);
    gsize unit = 0;
    for (; value >= 1024 && value % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return g_strdup_printf(_(units[unit]), (gulong)value);
}

char *mv_describe_bucket(MvBounds bounds, gboolean is_lifetime)
{
    return is_lifetime ? mv_describe_lifetimes(bounds) : mv_describe_sizes(bounds);
}

gboolean mv_histogram_extent(const MvHistogramChart *self, int *first, int *last)
{
    *first = MV_BUCKETS;
    *last = -1;
    for (int bucket = 0; bucket < MV_BUCKETS; bucket++) {
        if (self->counts->blocks[bucket] || (self->baseline && self->baseline->blocks[bucket])) {
            *first = MIN(*first, bucket);
            *last = bucket;
        }
    }
    if (*last < 0)
        return FALSE;
    int lacking = MAX(LEAST_BUCKETS - (*last - *first + 1), 0);
    *first = MAX(*first - lacking / 2, 0);
    *last = MIN(MAX(*last, *first + LEAST_BUCKETS - 1), MV_BUCKETS - 1);
    return TRUE;
}

int mv_histogram_bucket_at(const MvHistogramChart *self, double fraction)
{
    int first, last;
    return mv_histogram_extent(self, &first, &last) && fraction >= 0 && fraction < 1
               ? first + (int)(fraction * (last - first + 1))
               : -1;
}

static double find_highest(const guint64 *values, const guint64 *baseline)
{
    guint64 highest = 1;
    for (int bucket = 0; bucket < MV_BUCKETS; bucket++)
        highest = MAX(highest, MAX(values[bucket], baseline ? baseline[bucket] : 0));
    return (double)highest;
}

/* Each of the two series is scaled to its own highest bucket. */
static void draw_bars(const MvHistogramChart *self, const MvCanvas *canvas, gboolean of_bytes,
                      int first, int last)
{
    const guint64 *values = of_bytes ? self->counts->bytes : self->counts->blocks;
    const guint64 *baseline = !self->baseline ? NULL
                              : of_bytes      ? self->baseline->bytes
                                              : self->baseline->blocks;
    int line = mv_canvas_line_height(canvas), bottom = canvas->height - line - SPACE;
    double step = (double)canvas->width / (last - first + 1), width = MAX(floor(step / 2) - 2, 1);
    double scale = (bottom - line - 2 * SPACE) / find_highest(values, baseline);
    for (int bucket = first; bucket <= last; bucket++) {
        double x = round((bucket - first + 0.5) * step) - (of_bytes ? 0 : width);
        double height = ceil((double)values[bucket] * scale);
        mv_canvas_fill(canvas, of_bytes ? MV_TEAL : MV_BLUE, 0.8, x, bottom - height, width,
                       height);
        if (baseline && baseline[bucket])
            mv_canvas_fill(canvas, canvas->ink, 1, x,
                           bottom - ceil((double)baseline[bucket] * scale) - 1, width, 2);
    }
}

static void draw_legend(const MvHistogramChart *self, const MvCanvas *canvas)
{
    const MvHistogram *old = self->baseline;
    g_autofree char *blocks =
        mv_format_count((guint64)find_highest(self->counts->blocks, old ? old->blocks : NULL));
    g_autofree char *bytes =
        mv_format_bytes((guint64)find_highest(self->counts->bytes, old ? old->bytes : NULL));
    double x = 0, middle = mv_canvas_line_height(canvas) / 2.0;
    for (int i = 0; i < (old ? 3 : 2); i++) {
        g_autofree char *title = i == 2 ? g_strdup(_("Baseline"))
                                 : i    ? g_strdup_printf(_("Bytes, up to %s"), bytes)
                                        : g_strdup_printf(_("Blocks, up to %s"), blocks);
        int height = i == 2 ? 2 : SWATCH;
        mv_canvas_fill(canvas,
                       i == 2 ? canvas->ink
                       : i    ? MV_TEAL
                              : MV_BLUE,
                       0.8, x, round(middle - height / 2.0), SWATCH, height);
        x += SWATCH + SPACE;
        x += mv_canvas_text(canvas, title, (MvTextPlace){ x, middle, 0, 0, MV_FAINT }) + 4 * SPACE;
    }
}

void mv_histogram_draw(const MvHistogramChart *self, const MvCanvas *canvas)
{
    int first, last, line = mv_canvas_line_height(canvas), bottom = canvas->height - line - SPACE;
    if (!mv_histogram_extent(self, &first, &last)) {
        mv_canvas_text(
            canvas,
            self->is_lifetime ? _("No block was seen to be freed")
                              : _("No block was seen to be allocated"),
            (MvTextPlace){ canvas->width / 2.0, canvas->height / 2.0, 0.5, 0, MV_FAINT });
        return;
    }
    double step = (double)canvas->width / (last - first + 1), free_x = 0;
    if (self->lit_bucket >= first && self->lit_bucket <= last) {
        mv_canvas_fill(canvas, canvas->accent, 0.15, round((self->lit_bucket - first) * step),
                       line + SPACE, round(step), bottom - line - SPACE);
    }
    draw_legend(self, canvas);
    draw_bars(self, canvas, FALSE, first, last);
    draw_bars(self, canvas, TRUE, first, last);
    mv_canvas_fill(canvas, canvas->ink, 0.3, 0, bottom, canvas->width, 1);
    for (int bucket = first; bucket <= last; bucket++) {
        g_autofree char *label = format_edge(mv_bucket_bounds(bucket).from, self->is_lifetime);
        double x = round((bucket - first) * step);
        if (x < free_x || x + mv_canvas_measure(canvas, label) + 3 > canvas->width)
            continue;
        mv_canvas_fill(canvas, canvas->ink, 0.3, x, bottom, 1, line / 2.0);
        free_x = x + LABEL_SPACE +
                 mv_canvas_text(canvas, label,
                                (MvTextPlace){ x + 3, bottom + 2 + line / 2.0, 0, 0, MV_FAINT });
    }
}
