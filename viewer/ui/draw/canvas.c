#include "viewer/ui/draw/canvas.h"

#include <math.h>
#include <string.h>

enum { NARROW_CHARACTER_PIXELS = 4, HATCH_PIXELS = 7 };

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
    mv_canvas_use(self, self->ink, 0.2);
    cairo_set_line_width(self->cr, 1);
    cairo_stroke(self->cr);
    cairo_restore(self->cr);
}

/* Pango would lay out all of a name, however little of it shows. */
static void set_text(const MvCanvas *self, const char *text, double room)
{
    const char *end = text;
    for (int left = (int)(room > 0 ? room : self->width) / NARROW_CHARACTER_PIXELS + 2;
         left && *end; left--)
        end = g_utf8_next_char(end);
    pango_layout_set_ellipsize(self->layout, PANGO_ELLIPSIZE_END);
    pango_layout_set_width(self->layout, room > 0 ? (int)room * PANGO_SCALE : -1);
    pango_layout_set_text(self->layout, text, (int)(end - text));
}

int mv_canvas_text(const MvCanvas *self, const char *text, MvTextPlace place)
{
    int width, height;
    set_text(self, text, place.room);
    pango_layout_get_pixel_size(self->layout, &width, &height);
    double x = MAX(MIN(place.x - width * place.alignment, self->width - width), 0);
    mv_canvas_use(self, self->ink, 1 - place.fading);
    cairo_move_to(self->cr, round(x), round(place.middle_y - height / 2.0));
    pango_cairo_show_layout(self->cr, self->layout);
    cairo_new_path(self->cr);
    return width;
}

int mv_canvas_measure(const MvCanvas *self, const char *text)
{
    int width;
    set_text(self, text, 0);
    pango_layout_get_pixel_size(self->layout, &width, NULL);
    return width;
}

int mv_canvas_line_height(const MvCanvas *self)
{
    int height;
    set_text(self, "", 0);
    pango_layout_get_pixel_size(self->layout, NULL, &height);
    return height;
}
