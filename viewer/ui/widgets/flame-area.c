#include "viewer/ui/widgets/flame-area.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"
#include "viewer/draw/flame.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

enum { WHEEL_LEVELS = 3, KEPT_TRUNK_LEVELS = 4, MAX_TOOLTIP_CHARACTERS = 300 };
enum { ROW_SELECTED, ROW_OPENED, SIGNALS };

struct _MvFlameArea {
    GtkDrawingArea parent;
    GtkAdjustment *scroll;
    MvView *view;
    MvDrawingCache picture;
    int level_height;
    gboolean skips_trunk; /* At the next frame: a tall graph opens where it starts to branch. */
    const MvFlameBox *selected;
    const MvFlameBox *hovered;
};

G_DEFINE_TYPE(MvFlameArea, mv_flame_area, GTK_TYPE_DRAWING_AREA)

static guint signals[SIGNALS];

static MvFlame make_flame(MvFlameArea *self)
{
    return (MvFlame){ self->view->flame, self->view->request.metric, self->view->baseline != NULL,
                      self->view->request.search, (int)gtk_adjustment_get_value(self->scroll) };
}

static void paint_boxes(const MvCanvas *canvas, gpointer widget)
{
    MvFlame flame = make_flame(widget);
    mv_flame_draw(&flame, canvas);
}

static gboolean mv_flame_area_draw(GtkWidget *widget, cairo_t *cr)
{
    MvFlameArea *self = MV_FLAME_AREA(widget);
    if (!self->view)
        return GDK_EVENT_PROPAGATE;
    MvCanvas canvas = mv_widget_canvas(widget, cr);
    if (self->skips_trunk) {
        int trunk = (int)mv_flame_trunk_levels(self->view->flame);
        int skipped =
            trunk * self->level_height > canvas.height / 2 ? trunk - KEPT_TRUNK_LEVELS : 0;
        gtk_adjustment_set_value(self->scroll, skipped * self->level_height);
        self->skips_trunk = FALSE;
    }
    MvFlame flame = make_flame(self);
    mv_drawing_cache_show(&self->picture, widget, &canvas, paint_boxes);
    if (self->hovered)
        mv_flame_outline(&flame, &canvas, self->hovered, 1);
    if (self->selected)
        mv_flame_outline(&flame, &canvas, self->selected, 2);
    if (gtk_widget_has_visible_focus(widget))
        gtk_render_focus(gtk_widget_get_style_context(widget), cr, 0, 0, canvas.width,
                         canvas.height);
    return GDK_EVENT_PROPAGATE;
}

static void redraw(MvFlameArea *self)
{
    self->hovered = NULL;
    mv_drawing_cache_drop(&self->picture);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void fit_adjustment(MvFlameArea *self)
{
    MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self), NULL);
    self->level_height = mv_flame_level_height(&canvas);
    int height = self->view ? (int)mv_flame_level_count(self->view->flame) * self->level_height : 0;
    gtk_adjustment_configure(self->scroll, gtk_adjustment_get_value(self->scroll), 0,
                             MAX(height, canvas.height), self->level_height, canvas.height * 0.9,
                             canvas.height);
}

static const MvFlameBox *box_at(MvFlameArea *self, double x, double y)
{
    y += gtk_adjustment_get_value(self->scroll);
    return self->view && y >= 0
               ? mv_flame_box_at(self->view->flame, (guint)y / self->level_height,
                                 x / gtk_widget_get_allocated_width(GTK_WIDGET(self)))
               : NULL;
}

static void select_box(MvFlameArea *self, const MvFlameBox *box)
{
    if (!box || !box->row->frame)
        return;
    double top = (double)box->level * self->level_height;
    gtk_adjustment_clamp_page(self->scroll, top, top + self->level_height);
    g_signal_emit(self, signals[ROW_SELECTED], 0, box->row);
}

static gboolean on_button_press(MvFlameArea *self, GdkEventButton *event)
{
    const MvFlameBox *box = box_at(self, event->x, event->y);
    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (!box || event->button > GDK_BUTTON_SECONDARY)
        return GDK_EVENT_PROPAGATE;
    if (event->type == GDK_2BUTTON_PRESS && event->button == GDK_BUTTON_PRIMARY) {
        MvRow *row = box->level || !box->row->parent ? box->row : box->row->parent;
        g_signal_emit(self, signals[ROW_OPENED], 0, row);
        return GDK_EVENT_STOP;
    }
    select_box(self, box);
    if (box->row->frame && gdk_event_triggers_context_menu((GdkEvent *)event))
        mv_widget_pop_up_function_menu(GTK_WIDGET(self), (GdkEvent *)event);
    return GDK_EVENT_STOP;
}

static gboolean on_popup_menu(MvFlameArea *self)
{
    mv_widget_pop_up_function_menu(GTK_WIDGET(self), NULL);
    return TRUE;
}

static gboolean on_pointer_moved(MvFlameArea *self, GdkEvent *event)
{
    const MvFlameBox *box =
        event->type == GDK_MOTION_NOTIFY ? box_at(self, event->motion.x, event->motion.y) : NULL;
    if (box != self->hovered)
        gtk_widget_queue_draw(GTK_WIDGET(self));
    self->hovered = box;
    return GDK_EVENT_PROPAGATE;
}

static gboolean on_scroll(MvFlameArea *self, GdkEventScroll *event)
{
    double x, y = (event->direction == GDK_SCROLL_DOWN) - (event->direction == GDK_SCROLL_UP);
    if (event->direction == GDK_SCROLL_SMOOTH)
        gdk_event_get_scroll_deltas((GdkEvent *)event, &x, &y);
    gtk_adjustment_set_value(self->scroll, gtk_adjustment_get_value(self->scroll) +
                                               y * WHEEL_LEVELS * self->level_height);
    return GDK_EVENT_STOP;
}

static const MvFlameBox *find_neighbour(const MvFlameLayout *layout, const MvFlameBox *box,
                                        guint key)
{
    const MvFlameBox *first = (const MvFlameBox *)layout->boxes->data;
    const MvFlameBox *next = key == GDK_KEY_Left ? box - (box > first) : box + 1;
    if (key == GDK_KEY_Up)
        return mv_flame_box_of(layout, box->row->parent);
    if (key == GDK_KEY_Down)
        return box->row->child_count ? mv_flame_box_of(layout, box->row->children) : NULL;
    return next < first + layout->boxes->len && next->level == box->level ? next : NULL;
}

static gboolean on_key_press(MvFlameArea *self, GdkEventKey *event)
{
    if (!self->view || event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK))
        return GDK_EVENT_PROPAGATE;
    const MvFlameBox *top = (const MvFlameBox *)self->view->flame->boxes->data;
    const MvFlameBox *box = self->selected ? self->selected : top;
    guint key = event->keyval;
    if (key == GDK_KEY_Up || key == GDK_KEY_Down || key == GDK_KEY_Left || key == GDK_KEY_Right)
        select_box(self, find_neighbour(self->view->flame, box, key));
    else if (key == GDK_KEY_Return)
        g_signal_emit(self, signals[ROW_OPENED], 0, box->row);
    else if (key == GDK_KEY_BackSpace && top->row->parent)
        g_signal_emit(self, signals[ROW_OPENED], 0, top->row->parent);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

static char *describe_row(MvFlameArea *self, const MvRow *row)
{
    g_autofree char *cost = mv_view_describe_cost(self->view, &row->cost);
    g_autofree char *name = mv_brief_function(row->frame ? row->frame->name : _("All"));
    g_autofree char *start =
        g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MAX_TOOLTIP_CHARACTERS));
    return g_strchomp(g_strjoin("\n", start, cost, row->frame ? row->frame->module : "", NULL));
}

static gboolean on_query_tooltip(MvFlameArea *self, int x, int y, gboolean by_key,
                                 GtkTooltip *tooltip)
{
    const MvFlameBox *box = by_key ? self->selected : box_at(self, x, y);
    g_autofree char *text = box ? describe_row(self, box->row) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return box != NULL;
}

static void on_size_allocate(MvFlameArea *self)
{
    fit_adjustment(self);
}

void mv_flame_area_show(MvFlameArea *self, MvView *view, const MvRow *selected)
{
    if (view != self->view) {
        self->skips_trunk |=
            view && (!self->view || view->request.flame_zoom != self->view->request.flame_zoom ||
                     view->request.is_flame_inverted != self->view->request.is_flame_inverted ||
                     view->request.metric != self->view->request.metric);
        mv_view_keep(&self->view, view);
        fit_adjustment(self);
        redraw(self);
    }
    self->selected = view && selected ? mv_flame_box_of(view->flame, selected) : NULL;
    g_autofree char *description = view && selected ? describe_row(self, selected) : NULL;
    mv_widget_set_accessible_description(self, description ? description : "");
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

GtkAdjustment *mv_flame_area_get_adjustment(MvFlameArea *self)
{
    return self->scroll;
}

static void mv_flame_area_finalize(GObject *object)
{
    MvFlameArea *self = MV_FLAME_AREA(object);
    mv_view_keep(&self->view, NULL);
    mv_drawing_cache_drop(&self->picture);
    g_object_unref(self->scroll);
    G_OBJECT_CLASS(mv_flame_area_parent_class)->finalize(object);
}

static void mv_flame_area_class_init(MvFlameAreaClass *class)
{
    G_OBJECT_CLASS(class)->finalize = mv_flame_area_finalize;
    GTK_WIDGET_CLASS(class)->draw = mv_flame_area_draw;
    for (int i = 0; i < SIGNALS; i++) {
        signals[i] =
            g_signal_new(i == ROW_OPENED ? "row-opened" : "row-selected", G_TYPE_FROM_CLASS(class),
                         G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
    }
}

static void mv_flame_area_init(MvFlameArea *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    self->scroll = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
    gtk_widget_set_can_focus(widget, TRUE);
    gtk_widget_set_has_tooltip(widget, TRUE);
    gtk_widget_add_events(widget, GDK_BUTTON_PRESS_MASK | GDK_POINTER_MOTION_MASK |
                                      GDK_LEAVE_NOTIFY_MASK | GDK_SCROLL_MASK |
                                      GDK_SMOOTH_SCROLL_MASK);
    mv_widget_set_accessible_name(self, _("Flame graph"));
    g_signal_connect_object(self->scroll, "value-changed", G_CALLBACK(redraw), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect(self, "size-allocate", G_CALLBACK(on_size_allocate), NULL);
    g_signal_connect(self, "button-press-event", G_CALLBACK(on_button_press), NULL);
    g_signal_connect(self, "popup-menu", G_CALLBACK(on_popup_menu), NULL);
    g_signal_connect(self, "motion-notify-event", G_CALLBACK(on_pointer_moved), NULL);
    g_signal_connect(self, "leave-notify-event", G_CALLBACK(on_pointer_moved), NULL);
    g_signal_connect(self, "scroll-event", G_CALLBACK(on_scroll), NULL);
    g_signal_connect(self, "key-press-event", G_CALLBACK(on_key_press), NULL);
    g_signal_connect(self, "query-tooltip", G_CALLBACK(on_query_tooltip), NULL);
}
