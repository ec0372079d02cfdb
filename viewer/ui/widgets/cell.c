#include "viewer/ui/widgets/cell.h"

enum { ROW_PADDING = 2, NOTE_SPACE = 8, LEAST_NOTE_PIXELS = 36 };

struct _MvCell {
    GtkCellRendererText parent;
    MvCellContent content;
    PangoLayout *layout;
};

G_DEFINE_TYPE(MvCell, mv_cell, GTK_TYPE_CELL_RENDERER_TEXT)

void mv_cell_set_content(MvCell *self, const MvCellContent *content)
{
    g_free(self->content.text);
    g_free(self->content.note);
    self->content = *content;
    g_object_set(self, "text", content->text ? content->text : "", NULL);
}

static PangoLayout *get_layout(MvCell *self, GtkWidget *widget)
{
    if (!self->layout ||
        pango_layout_get_context(self->layout) != gtk_widget_get_pango_context(widget)) {
        g_clear_object(&self->layout);
        self->layout = gtk_widget_create_pango_layout(widget, NULL);
    }
    PangoFontDescription *font = pango_font_description_new();
    if (self->content.is_code)
        pango_font_description_set_family_static(font, "monospace");
    if (self->content.is_bold)
        pango_font_description_set_weight(font, PANGO_WEIGHT_BOLD);
    pango_layout_set_font_description(self->layout, font);
    pango_font_description_free(font);
    return self->layout;
}

static void draw_expander(const MvCanvas *canvas, double x, double y, gboolean is_open)
{
    cairo_save(canvas->cr);
    cairo_translate(canvas->cr, x + 5, y);
    cairo_rotate(canvas->cr, is_open ? G_PI_2 : 0);
    cairo_move_to(canvas->cr, -2, -4);
    cairo_line_to(canvas->cr, 3, 0);
    cairo_line_to(canvas->cr, -2, 4);
    mv_canvas_use(canvas, canvas->ink, 0.7);
    cairo_fill(canvas->cr);
    cairo_restore(canvas->cr);
}

static void draw_curve(const MvCanvas *canvas, const MvCellContent *content,
                       const GdkRectangle *area, MvColour colour)
{
    double highest = 1, width = area->width - 2 * MV_CELL_PADDING;
    double left = area->x + MV_CELL_PADDING, bottom = area->y + area->height - 1;
    for (guint i = 0; i < content->curve_points; i++)
        highest = MAX(highest, content->curve[i]);
    for (guint i = 0; i < content->curve_points; i++) {
        cairo_line_to(canvas->cr, left + width * i / (content->curve_points - 1),
                      bottom - (area->height - 3) * content->curve[i] / highest);
    }
    mv_canvas_use(canvas, colour, 1);
    cairo_set_line_width(canvas->cr, 1.5);
    cairo_stroke_preserve(canvas->cr);
    cairo_line_to(canvas->cr, left + width, bottom);
    cairo_line_to(canvas->cr, left, bottom);
    mv_canvas_use(canvas, colour, 0.2);
    cairo_fill(canvas->cr);
}

static void draw_texts(const MvCanvas *canvas, const MvCellContent *content,
                       const GdkRectangle *area, double fading)
{
    double left = area->x + MV_CELL_PADDING + content->indent_pixels;
    double right = area->x + area->width - MV_CELL_PADDING, middle = area->y + area->height / 2.0;
    if (content->expander > MV_EXPANDER_LEAF)
        draw_expander(canvas, left, middle, content->expander == MV_EXPANDER_OPEN);
    left += content->expander ? MV_EXPANDER_PIXELS : 0;
    if (!content->text || right - left < 1)
        return;
    MvTextPlace place = { content->is_number ? right : left, middle, content->is_number,
                          right - left, content->is_faint ? fading : 0 };
    const char *text = content->is_function ? mv_canvas_fit_name(canvas, content->text, place.room)
                                            : content->text;
    int used = mv_canvas_text(canvas, text, place) + NOTE_SPACE;
    if (content->note && right - left - used >= LEAST_NOTE_PIXELS) {
        mv_canvas_text(canvas, content->note,
                       (MvTextPlace){ content->is_number ? left : left + used, middle, 0,
                                      right - left - used, fading });
    }
}

static void mv_cell_render(GtkCellRenderer *renderer, cairo_t *cr, GtkWidget *widget,
                           G_GNUC_UNUSED const GdkRectangle *background, const GdkRectangle *area,
                           GtkCellRendererState flags)
{
    MvCell *self = MV_CELL(renderer);
    const MvCellContent *content = &self->content;
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    GdkRGBA ink;
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &ink);
    MvCanvas canvas = { cr, get_layout(self, widget), area->x + area->width,
                        .ink = { ink.red, ink.green, ink.blue } };
    MvColour colour = flags & GTK_CELL_RENDERER_SELECTED ? canvas.ink : content->bar_colour;
    if (content->bar > 0) {
        mv_canvas_fill(&canvas, colour, flags & GTK_CELL_RENDERER_SELECTED ? 0.2 : 0.28,
                       area->x + 1, area->y + 1,
                       MAX((int)((area->width - 2) * MIN(content->bar, 1)), 1), area->height - 2);
    }
    if (content->curve)
        draw_curve(&canvas, content, area, colour);
    else
        draw_texts(&canvas, content, area, flags & GTK_CELL_RENDERER_SELECTED ? 0.15 : 0.42);
}

static void mv_cell_get_width(G_GNUC_UNUSED GtkCellRenderer *renderer,
                              G_GNUC_UNUSED GtkWidget *widget, int *minimum, int *natural)
{
    if (minimum)
        *minimum = 1;
    if (natural)
        *natural = 1;
}

static void mv_cell_get_height(GtkCellRenderer *renderer, GtkWidget *widget, int *minimum,
                               int *natural)
{
    MvCanvas canvas = { .layout = get_layout(MV_CELL(renderer), widget) };
    pango_layout_set_font_description(canvas.layout, NULL);
    int height = mv_canvas_line_height(&canvas) + 2 * ROW_PADDING;
    if (minimum)
        *minimum = height;
    if (natural)
        *natural = height;
}

static void mv_cell_get_height_for_width(GtkCellRenderer *renderer, GtkWidget *widget,
                                         G_GNUC_UNUSED int width, int *minimum, int *natural)
{
    mv_cell_get_height(renderer, widget, minimum, natural);
}

static void mv_cell_finalize(GObject *object)
{
    MvCell *self = MV_CELL(object);
    g_free(self->content.text);
    g_free(self->content.note);
    g_clear_object(&self->layout);
    G_OBJECT_CLASS(mv_cell_parent_class)->finalize(object);
}

static void mv_cell_class_init(MvCellClass *class)
{
    GtkCellRendererClass *renderer = GTK_CELL_RENDERER_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_cell_finalize;
    renderer->render = mv_cell_render;
    renderer->get_preferred_width = mv_cell_get_width;
    renderer->get_preferred_height = mv_cell_get_height;
    renderer->get_preferred_height_for_width = mv_cell_get_height_for_width;
}

static void mv_cell_init(G_GNUC_UNUSED MvCell *self)
{
}
