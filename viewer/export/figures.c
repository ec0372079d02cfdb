/* The flame graph and the timeline as pictures. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/draw/flame.h"
#include "viewer/draw/plot.h"
#include "viewer/export/picture.h"

#include <glib/gi18n.h>

enum { MAX_LEVELS = 128, LEAST_TIP_PIXELS = 3, MAX_TIP_LETTERS = 200, LEAST_PLOT_HEIGHT = 300 };

/* Those that have a box of a pixel or more. */
static guint count_levels(const MvFlameLayout *layout, int width)
{
    guint count = 1;
    for (guint i = 0; i < layout->boxes->len; i++) {
        const MvFlameBox *box = &g_array_index(layout->boxes, MvFlameBox, i);
        count = box->width * (float)width >= 1 ? box->level + 1 : count;
    }
    return count;
}

static int measure_flame(gconstpointer data, const MvCanvas *canvas)
{
    guint levels = count_levels(((const MvFlame *)data)->layout, canvas->width);
    return (int)MIN(levels, MAX_LEVELS + 1) * mv_flame_level_height(canvas);
}

static char *name_tip(const MvRow *row)
{
    const char *name = row->frame ? row->frame->name : _("All");
    g_autofree char *shorter =
        strlen(name) > MAX_TIP_LETTERS ? mv_shorten_function(name) : g_strdup(name);
    return g_utf8_substring(shorter, 0, MIN(g_utf8_strlen(shorter, -1), MAX_TIP_LETTERS));
}

static void add_flame_tips(const MvFlame *flame, const MvCanvas *canvas, GString *tips)
{
    const MvFlameBox *boxes = (const MvFlameBox *)flame->layout->boxes->data;
    int height = mv_flame_level_height(canvas);
    for (guint i = 0; i < flame->layout->boxes->len && boxes[i].level < MAX_LEVELS; i++) {
        const MvRow *row = boxes[i].row;
        cairo_rectangle_t place = { (double)boxes[i].start * canvas->width,
                                    (double)boxes[i].level * height,
                                    (double)boxes[i].width * canvas->width, height };
        if (place.width < LEAST_TIP_PIXELS)
            continue;
        g_autofree char *name = name_tip(row);
        g_autofree char *value = mv_metric_format(flame->metric, row->total);
        g_autofree char *share =
            mv_format_share((double)row->total / (double)MAX(boxes->row->total, 1));
        g_autofree char *text = g_strdup_printf("%s (%s, %s)", name, value, share);
        mv_add_tip(tips, place, text);
    }
}

static void draw_flame(gconstpointer data, const MvCanvas *canvas, GString *tips)
{
    const MvFlame *flame = data;
    guint levels = count_levels(flame->layout, canvas->width);
    MvCanvas shown = *canvas;
    shown.height = MIN(canvas->height, MAX_LEVELS * mv_flame_level_height(canvas));
    mv_flame_draw(flame, &shown);
    add_flame_tips(flame, canvas, tips);
    if (levels > MAX_LEVELS) {
        g_autofree char *note =
            g_strdup_printf(_("Deeper levels that are left out: %u"), levels - MAX_LEVELS);
        mv_canvas_text(canvas, note,
                       (MvTextPlace){ .middle_y = (shown.height + canvas->height) / 2.0 });
    }
}

GString *mv_render_flame(const MvWriteOptions *what, const char *title, MvPictureKind kind,
                         GError **error)
{
    g_autoptr(MvProfile) profile = mv_profile_new(what->result, what->metric, what->baseline,
                                                  what->baseline ? MV_BY_NAME : MV_BY_FUNCTION);
    g_autoptr(MvTree) tree = mv_tree_new_for_profile(profile, MV_TREE_TOP_DOWN, NULL);
    MvFlameLayout *layout = mv_flame_layout_new(tree, NULL);
    MvFlame flame = { .layout = layout,
                      .metric = what->metric,
                      .compares = what->baseline != NULL };
    MvPicture picture = { title, (int)what->picture_width, &flame, measure_flame, draw_flame };
    GString *bytes = mv_picture_render(&picture, kind, error);
    mv_flame_layout_free(layout);
    return bytes;
}

static int measure_plot(gconstpointer data, const MvCanvas *canvas)
{
    return MAX(mv_plot_natural_height(((const MvPlot *)data)->timeline, canvas), LEAST_PLOT_HEIGHT);
}

static void draw_plot(gconstpointer data, const MvCanvas *canvas, GString *tips)
{
    const MvPlot *plot = data;
    mv_plot_draw_curves(plot, canvas);
    mv_plot_draw_overlay(plot, canvas);
    g_autofree char *text = mv_plot_describe(plot->timeline, plot->timeline->peak_tick);
    mv_add_tip(tips, (cairo_rectangle_t){ 0, 0, canvas->width, canvas->height }, text);
}

GString *mv_render_timeline(const MvWriteOptions *what, const char *title, MvPictureKind kind,
                            GError **error)
{
    const MvQuery *query = &what->result->query;
    MvCapture *capture = what->result->capture;
    MvRange range = mv_asked_range(what->result);
    g_autofree MvTimeline *timeline =
        mv_query_has_range(query) ? mv_timeline_new_for_span(query, capture, range.from, range.to)
                                  : mv_timeline_new(query, capture);
    const char *part = query->focus ? query->focus : query->thread;
    if (part && !mv_timeline_add_share(timeline, query, capture, NULL, error))
        return NULL;
    g_autofree char *part_name = part ? mv_make_printable(part) : NULL;
    MvPlot plot = { .timeline = timeline,
                    .share = part ? timeline : NULL,
                    .share_name = part_name,
                    .peak_tick = timeline->peak_tick };
    MvPicture picture = { title, (int)what->picture_width, &plot, measure_plot, draw_plot };
    return mv_picture_render(&picture, kind, error);
}

static gboolean write_figure(const MvWriteOptions *what, gboolean is_flame, MvPictureKind kind,
                             FILE *out, GError **error)
{
    g_autofree char *subject = mv_describe_subject(what->result);
    g_autofree char *meaning =
        is_flame ? mv_describe_total(what->result, what->metric) : mv_describe_range(what->result);
    g_autofree char *title = g_strdup_printf("%s: %s", subject, meaning);
    g_autoptr(GString) bytes =
        (is_flame ? mv_render_flame : mv_render_timeline)(what, title, kind, error);
    if (bytes)
        fwrite(bytes->str, 1, bytes->len, out);
    return bytes != NULL;
}

gboolean mv_write_flame_svg(const MvWriteOptions *what, FILE *out, GError **error)
{
    return write_figure(what, TRUE, MV_PICTURE_SVG, out, error);
}

gboolean mv_write_flame_png(const MvWriteOptions *what, FILE *out, GError **error)
{
    return write_figure(what, TRUE, MV_PICTURE_PNG, out, error);
}

gboolean mv_write_timeline_svg(const MvWriteOptions *what, FILE *out, GError **error)
{
    return write_figure(what, FALSE, MV_PICTURE_SVG, out, error);
}

gboolean mv_write_timeline_png(const MvWriteOptions *what, FILE *out, GError **error)
{
    return write_figure(what, FALSE, MV_PICTURE_PNG, out, error);
}
