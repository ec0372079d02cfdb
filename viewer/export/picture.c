#include "viewer/export/picture.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"

#include <cairo-svg.h>
#include <glib/gi18n.h>

enum { USUAL_WIDTH = 1200, MARGIN = 10, FONT_PIXELS = 12 };

char *mv_escape_markup(const char *text)
{
    g_autofree char *printable = mv_make_printable(text);
    /* XML has no way to write U+FFFE and U+FFFF, so they become U+FFFD. */
    for (char *next = printable; (next = strstr(next, "\xef\xbf")); next += 2)
        next[2] = (char)MIN((guchar)next[2], 0xbd);
    return g_markup_escape_text(printable, -1);
}

void mv_add_tip(GString *tips, cairo_rectangle_t place, const char *text)
{
    g_autofree char *escaped = mv_escape_markup(text);
    g_string_append_printf(
        tips, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"><title>%s</title></rect>\n",
        (int)place.x, (int)place.y, (int)place.width, (int)place.height, escaped);
}

char *mv_describe_subject(const MvResult *result)
{
    guint count = result->processes->len;
    g_autofree char *host = mv_make_printable(result->device.host);
    g_autofree char *who =
        count == 1 ? mv_describe_process(&g_array_index(result->processes, MvProcessResult, 0).info)
                   : g_strdup_printf(ngettext("%u process", "%u processes", count), count);
    return *host ? g_strdup_printf(_("%s on %s"), who, host) : g_steal_pointer(&who);
}

static cairo_status_t append_bytes(void *bytes, const guchar *data, guint size)
{
    g_string_append_len(bytes, (const char *)data, size);
    return CAIRO_STATUS_SUCCESS;
}

/* Text has the same size on every surface, so one layout can measure before there is any. */
static PangoLayout *create_layout(void)
{
    PangoContext *context = pango_font_map_create_context(pango_cairo_font_map_get_default());
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);
    PangoFontDescription *font = pango_font_description_from_string("Sans");
    pango_font_description_set_absolute_size(font, FONT_PIXELS * PANGO_SCALE);
    pango_context_set_font_description(context, font);
    pango_font_description_free(font);
    PangoLayout *layout = pango_layout_new(context);
    g_object_unref(context);
    return layout;
}

static void paint(const MvPicture *self, MvCanvas *canvas, cairo_surface_t *surface, int top,
                  GString *tips)
{
    canvas->cr = cairo_create(surface);
    mv_canvas_use(canvas, canvas->paper, 1);
    cairo_paint(canvas->cr);
    cairo_translate(canvas->cr, MARGIN, 0);
    if (self->title)
        mv_canvas_text(canvas, self->title, (MvTextPlace){ 0, top / 2.0, 0, canvas->width, 0 });
    cairo_translate(canvas->cr, 0, top);
    self->draw(self->data, canvas, tips);
    cairo_destroy(canvas->cr);
}

/* Cairo writes letters as outlines. Tips put the names there as text, to hover over and to grep. */
static void insert_tips(GString *svg, const GString *tips, int top)
{
    const char *end = g_strrstr(svg->str, "</svg>");
    g_autofree char *group = g_strdup_printf(
        "<g fill=\"none\" pointer-events=\"all\" transform=\"translate(%d %d)\">\n%s</g>\n", MARGIN,
        top, tips->str);
    if (end)
        g_string_insert(svg, end - svg->str, group);
}

GString *mv_picture_render(const MvPicture *self, MvPictureKind kind, GError **error)
{
    PangoLayout *layout = create_layout();
    int width = self->width ? self->width : USUAL_WIDTH;
    MvCanvas canvas = MV_LIGHT_CANVAS(NULL, layout, width - 2 * MARGIN, 0);
    canvas.height = self->measure_height(self->data, &canvas);
    int top = self->title ? 2 * MARGIN + mv_canvas_line_height(&canvas) : MARGIN;
    int height = top + canvas.height + MARGIN;

    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) tips = g_string_new(NULL);
    cairo_surface_t *surface =
        kind == MV_PICTURE_SVG
            ? cairo_svg_surface_create_for_stream(append_bytes, bytes, width, height)
            : cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    if (kind == MV_PICTURE_SVG)
        cairo_svg_surface_set_document_unit(surface, CAIRO_SVG_UNIT_PX);
    paint(self, &canvas, surface, top, tips);
    cairo_status_t status = kind == MV_PICTURE_PNG
                                ? cairo_surface_write_to_png_stream(surface, append_bytes, bytes)
                                : cairo_surface_status(surface);
    cairo_surface_finish(surface);
    cairo_surface_destroy(surface);
    g_object_unref(layout);
    if (status != CAIRO_STATUS_SUCCESS) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, _("Could not draw the picture: %s"),
                    cairo_status_to_string(status));
        return NULL;
    }
    if (kind == MV_PICTURE_SVG)
        insert_tips(bytes, tips, top);
    return g_steal_pointer(&bytes);
}
