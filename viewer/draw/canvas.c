#include "viewer/draw/canvas.h"

#include <math.h>
#include <string.h>

enum { MAX_CHARACTERS = 400, MAX_SHAPES = 500, HATCH_PIXELS = 5 };

static GQuark shapes_quark(void)
{
    return g_quark_from_static_string("mv-shapes");
}

MvColour mv_colour_mix(MvColour colour, MvColour ground, double share)
{
    return (MvColour){ ground.red + (colour.red - ground.red) * share,
                       ground.green + (colour.green - ground.green) * share,
                       ground.blue + (colour.blue - ground.blue) * share };
}

void mv_canvas_use(const MvCanvas *self, MvColour colour, double alpha)
{
    cairo_set_source_rgba(self->cr, colour.red, colour.green, colour.blue, alpha);
}

void mv_canvas_fill(const MvCanvas *self, MvColour colour, double alpha, double x, double y,
                    double width, double height)
{
    mv_canvas_use(self, colour, alpha);
    cairo_rectangle(self->cr, x, y, width, height);
    cairo_fill(self->cr);
}

void mv_canvas_hatch(const MvCanvas *self, double x, double y, double width, double height)
{
    cairo_save(self->cr);
    cairo_rectangle(self->cr, x, y, width, height);
    cairo_clip(self->cr);
    for (int offset = -(int)height; offset < width; offset += HATCH_PIXELS) {
        cairo_move_to(self->cr, x + offset, y + height);
        cairo_rel_line_to(self->cr, height, -height);
    }
    mv_canvas_use(self, self->ink, 0.4);
    cairo_set_line_width(self->cr, 1);
    cairo_stroke(self->cr);
    cairo_restore(self->cr);
}

/* Shaping a text costs several times as much as drawing it, and most come again in the next frame.
 * Only the start of a text is shaped, since no more fits on a screen. */
static PangoLayout *shape(const MvCanvas *self, const char *text)
{
    GHashTable *shapes = g_object_get_qdata(G_OBJECT(self->layout), shapes_quark());
    if (!shapes) {
        shapes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
        g_object_set_qdata_full(G_OBJECT(self->layout), shapes_quark(), shapes,
                                (GDestroyNotify)g_hash_table_unref);
    }
    const char *end = text;
    for (int left = MAX_CHARACTERS; left && *end; left--)
        end = g_utf8_next_char(end);
    const PangoFontDescription *font = pango_layout_get_font_description(self->layout);
    g_autofree char *key = g_strdup_printf("%x %.*s", font ? pango_font_description_hash(font) : 0,
                                           (int)(end - text), text);
    PangoLayout *layout = g_hash_table_lookup(shapes, key);
    if (layout)
        return layout;
    if (g_hash_table_size(shapes) >= MAX_SHAPES)
        g_hash_table_remove_all(shapes);
    layout = pango_layout_new(pango_layout_get_context(self->layout));
    pango_layout_set_font_description(layout, font);
    pango_layout_set_text(layout, text, (int)(end - text));
    g_hash_table_insert(shapes, g_steal_pointer(&key), layout);
    return layout;
}

static void show(const MvCanvas *self, PangoLayout *layout, double x, double y)
{
    cairo_move_to(self->cr, x, y);
    pango_cairo_show_layout(self->cr, layout);
    cairo_new_path(self->cr);
}

/* The width of the whole characters that fit in `room`. */
static int fit(PangoLayout *layout, int room)
{
    int index, trailing;
    PangoRectangle character;
    pango_layout_xy_to_index(layout, MAX(room, 0) * PANGO_SCALE, 0, &index, &trailing);
    pango_layout_index_to_pos(layout, index, &character);
    return CLAMP(PANGO_PIXELS(character.x), 0, MAX(room, 0));
}

int mv_canvas_text(const MvCanvas *self, const char *text, MvTextPlace place)
{
    int width, height, dots_width = 0;
    g_autoptr(PangoLayout) layout = g_object_ref(shape(self, text));
    pango_layout_get_pixel_size(layout, &width, &height);
    if (place.room > 0 && width > place.room) {
        dots_width = mv_canvas_measure(self, "…");
        width = fit(layout, (int)place.room - dots_width) + dots_width;
    }
    double x = round(MAX(MIN(place.x - width * place.alignment, self->width - width), 0));
    double y = round(place.middle_y - height / 2.0);
    mv_canvas_use(self, self->ink, 1 - place.fading);
    if (!dots_width) {
        show(self, layout, x, y);
        return width;
    }
    show(self, shape(self, "…"), x + width - dots_width, y);
    cairo_save(self->cr);
    cairo_rectangle(self->cr, x, y, width - dots_width, height);
    cairo_clip(self->cr);
    show(self, layout, x, y);
    cairo_restore(self->cr);
    return width;
}

const char *mv_canvas_fit_name(const MvCanvas *self, const char *name, double room)
{
    for (const char *scope; (scope = strstr(name, "::")) && scope < name + strcspn(name, "(") &&
                            mv_canvas_measure(self, name) > room;)
        name = scope + strlen("::");
    return name;
}

int mv_canvas_measure(const MvCanvas *self, const char *text)
{
    int width;
    pango_layout_get_pixel_size(shape(self, text), &width, NULL);
    return width;
}

int mv_canvas_line_height(const MvCanvas *self)
{
    int height;
    pango_layout_get_pixel_size(shape(self, ""), NULL, &height);
    return height;
}
