#include "viewer/draw/flame.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"

#include "viewer/analysis/describe/result-text.h"
#include <glib/gi18n.h>
#include <math.h>

enum { LEVEL_PADDING = 4, TEXT_PADDING = 4, LEAST_LABEL_PIXELS = 36, VALUE_SPACE = 16, TINTS = 7 };

int mv_flame_level_height(const MvCanvas *canvas)
{
    return mv_canvas_line_height(canvas) + LEVEL_PADDING;
}

/* Programs are warm, libraries cool, and the system's grey. Neighbours differ a little in hue. */
static MvColour colour_of_module(const MvFrame *frame)
{
    const MvColour libraries[] = { MV_BLUE, MV_TEAL, MV_PURPLE, MV_GREEN };
    if (!frame || !*frame->module || mv_frame_is_system(frame))
        return MV_GREY;
    double tint = (double)(g_str_hash(frame->name) % TINTS) / (TINTS - 1);
    if (!strstr(frame->module, ".so") && *frame->module != '[')
        return mv_colour_mix(MV_YELLOW, MV_ORANGE, 0.8 * tint);
    return mv_colour_mix(MV_GREY, libraries[g_str_hash(frame->module) % G_N_ELEMENTS(libraries)],
                         0.3 * tint);
}

/* Even the strongest colour stays near the paper's, so that the ink on it can be read. */
static MvColour colour_of_change(const MvRow *row, MvColour paper)
{
    double before = (double)row->cost.total[MV_COLUMN_BASELINE], after = (double)row->total;
    double change = (after - before) / MAX(MAX(before, after), 1);
    return mv_colour_mix(change > 0 ? MV_ORANGE : MV_BLUE, mv_colour_mix(MV_GREY, paper, 0.2),
                         0.45 * sqrt(fabs(change)));
}

static MvColour colour_of(const MvFlame *self, const MvRow *row, MvColour paper)
{
    if (self->search && row->frame && strcasestr(row->frame->name, self->search))
        return mv_colour_mix(MV_PINK, paper, 0.65);
    MvColour colour = self->compares ? colour_of_change(row, paper)
                                     : mv_colour_mix(colour_of_module(row->frame), paper, 0.45);
    return self->search ? mv_colour_mix(colour, paper, 0.35) : colour;
}

static cairo_rectangle_t place_box(const MvFlame *self, const MvCanvas *canvas,
                                   const MvFlameBox *box, int level_height)
{
    double left = round((double)box->start * canvas->width);
    double width = round((double)(box->start + box->width) * canvas->width) - left;
    return (cairo_rectangle_t){ left, (double)box->level * level_height - self->scroll_pixels,
                                width > 2 ? width - 1 : width, level_height - 1 };
}

/* In a comparison the change is what counts, so it takes its room before the name does. */
static void draw_label(const MvFlame *self, const MvCanvas *canvas, const MvRow *row,
                       cairo_rectangle_t place)
{
    g_autofree char *name = mv_brief_function(row->entry ? row->entry->name : _("All"));
    double middle = place.y + place.height / 2, room = place.width - 2 * TEXT_PADDING;
    MvTextPlace right = { .x = place.x + place.width - TEXT_PADDING,
                          .middle_y = middle,
                          .alignment = 1 };
    if (self->compares) {
        g_autofree char *change =
            mv_format_change(self->metric, row->cost.total[MV_COLUMN_BASELINE], row->total);
        if (room >= mv_canvas_measure(canvas, change) + TEXT_PADDING + LEAST_LABEL_PIXELS)
            room -= mv_canvas_text(canvas, change, right) + TEXT_PADDING;
    }
    room -= mv_canvas_text(canvas, mv_canvas_fit_name(canvas, name, room),
                           (MvTextPlace){ place.x + TEXT_PADDING, middle, 0, room, 0 });
    if (self->compares || room < 2 * LEAST_LABEL_PIXELS + VALUE_SPACE)
        return;
    g_autofree char *value = mv_metric_format(self->metric, row->total);
    right.room = room - VALUE_SPACE;
    right.fading = MV_FAINT;
    mv_canvas_text(canvas, value, right);
}

void mv_flame_draw(const MvFlame *self, const MvCanvas *canvas)
{
    const MvFlameLayout *layout = self->layout;
    int level_height = mv_flame_level_height(canvas);
    guint level = MIN((guint)(self->scroll_pixels / level_height), mv_flame_level_count(layout));
    for (guint i = g_array_index(layout->levels, guint, level); i < layout->boxes->len; i++) {
        const MvFlameBox *box = &g_array_index(layout->boxes, MvFlameBox, i);
        cairo_rectangle_t place = place_box(self, canvas, box, level_height);
        if (place.y >= canvas->height)
            break;
        if (place.width < 1)
            continue;
        mv_canvas_fill(canvas, colour_of(self, box->row, canvas->paper), 1, place.x, place.y,
                       place.width, place.height);
        if (place.width >= LEAST_LABEL_PIXELS)
            draw_label(self, canvas, box->row, place);
    }
}

void mv_flame_outline(const MvFlame *self, const MvCanvas *canvas, const MvFlameBox *box,
                      double thickness)
{
    cairo_rectangle_t place = place_box(self, canvas, box, mv_flame_level_height(canvas));
    cairo_rectangle(canvas->cr, place.x + thickness / 2 - 1, place.y + thickness / 2 - 1,
                    MAX(place.width + 2 - thickness, 1), place.height + 2 - thickness);
    cairo_set_line_width(canvas->cr, thickness);
    mv_canvas_use(canvas, canvas->ink, 0.9);
    cairo_stroke(canvas->cr);
}
