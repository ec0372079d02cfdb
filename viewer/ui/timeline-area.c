#include "viewer/ui/timeline-area.h"

#include "viewer/analysis/text.h"
#include "viewer/ui/plot.h"

#include <glib/gi18n.h>
#include <math.h>

enum { DRAG_THRESHOLD_PIXELS = 3 };

struct _MvTimelineArea {
    GtkDrawingArea parent;
    GtkGesture *drag;
    MvView *view;
    gboolean is_dragging;
    guint64 anchor_tick;
    guint64 pointer_tick;
};

G_DEFINE_TYPE(MvTimelineArea, mv_timeline_area, GTK_TYPE_DRAWING_AREA)

static guint range_selected_signal;

static MvPlot make_plot(MvTimelineArea *self)
{
    return (MvPlot){
        .timeline = self->view->timeline,
        .width = gtk_widget_get_allocated_width(GTK_WIDGET(self)),
        .height = gtk_widget_get_allocated_height(GTK_WIDGET(self)),
    };
}

static gboolean mv_timeline_area_draw(GtkWidget *widget, cairo_t *cr)
{
    MvTimelineArea *self = MV_TIMELINE_AREA(widget);
    if (!self->view)
        return GDK_EVENT_PROPAGATE;
    MvPlot plot = make_plot(self);
    GtkStyleContext *style = gtk_widget_get_style_context(widget);
    gtk_render_background(style, cr, 0, 0, plot.width, plot.height);
    gtk_style_context_get_color(style, gtk_style_context_get_state(style), &plot.ink);
    if (!gtk_style_context_lookup_color(style, "theme_selected_bg_color", &plot.accent))
        plot.accent = plot.ink;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, NULL);
    plot.layout = layout;

    const MvResult *result = self->view->result;
    if (self->is_dragging) {
        plot.selection_from = MIN(self->anchor_tick, self->pointer_tick);
        plot.selection_to = MAX(self->anchor_tick, self->pointer_tick);
    } else if (mv_query_has_range(&result->query)) {
        plot.selection_from = result->from_tick;
        plot.selection_to = result->to_tick;
    }
    mv_plot_draw(&plot, cr);
    return GDK_EVENT_PROPAGATE;
}

static void on_drag_begin(MvTimelineArea *self, double x)
{
    if (!self->view)
        return;
    MvPlot plot = make_plot(self);
    self->anchor_tick = mv_plot_tick_at(&plot, x);
}

static void on_drag_update(MvTimelineArea *self, double offset_x)
{
    double start_x;
    if (!self->view || (!self->is_dragging && fabs(offset_x) < DRAG_THRESHOLD_PIXELS) ||
        !gtk_gesture_drag_get_start_point(GTK_GESTURE_DRAG(self->drag), &start_x, NULL))
        return;
    MvPlot plot = make_plot(self);
    self->is_dragging = TRUE;
    self->pointer_tick = mv_plot_tick_at(&plot, start_x + offset_x);
    guint64 from = MIN(self->anchor_tick, self->pointer_tick);
    guint64 to = MAX(self->anchor_tick, self->pointer_tick);
    if (from < to)
        g_signal_emit(self, range_selected_signal, 0, from, to);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_drag_end(MvTimelineArea *self)
{
    if (!self->is_dragging)
        g_signal_emit(self, range_selected_signal, 0, (guint64)0, MV_TICK_END);
    self->is_dragging = FALSE;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static char *describe_column(const MvTimeline *timeline, guint64 tick)
{
    guint64 span = timeline->to_tick - timeline->from_tick;
    guint column =
        MIN((tick - timeline->from_tick) * MV_TIMELINE_COLUMNS / span, MV_TIMELINE_COLUMNS - 1);
    g_autofree char *time = mv_format_time(tick, span / 200);
    GString *text = g_string_new(time);
    for (MvTrack track = 0; track < MV_TRACKS; track++) {
        g_autofree char *bytes = mv_format_bytes(timeline->bytes[track][column]);
        g_string_append_c(text, '\n');
        g_string_append_printf(text, _("%s: %s"), mv_track_title(track), bytes);
    }
    return g_string_free(text, FALSE);
}

static gboolean mv_timeline_area_query_tooltip(GtkWidget *widget, int x, G_GNUC_UNUSED int y,
                                               gboolean is_keyboard, GtkTooltip *tooltip)
{
    MvTimelineArea *self = MV_TIMELINE_AREA(widget);
    if (!self->view || is_keyboard)
        return FALSE;
    MvPlot plot = make_plot(self);
    g_autofree char *text = describe_column(plot.timeline, mv_plot_tick_at(&plot, x));
    gtk_tooltip_set_text(tooltip, text);
    return TRUE;
}

void mv_timeline_area_show(MvTimelineArea *self, MvView *view)
{
    if (view)
        mv_view_ref(view);
    g_clear_pointer(&self->view, mv_view_unref);
    self->view = view;
    if (!view)
        return;
    g_autofree char *latest = describe_column(view->timeline, view->timeline->to_tick);
    g_autofree char *description =
        g_strdup_printf(_("%s\nMarks: %u"), latest, view->timeline->mark_count);
    atk_object_set_description(gtk_widget_get_accessible(GTK_WIDGET(self)), description);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void mv_timeline_area_dispose(GObject *object)
{
    MvTimelineArea *self = MV_TIMELINE_AREA(object);
    g_clear_object(&self->drag);
    g_clear_pointer(&self->view, mv_view_unref);
    G_OBJECT_CLASS(mv_timeline_area_parent_class)->dispose(object);
}

static void mv_timeline_area_class_init(MvTimelineAreaClass *class)
{
    G_OBJECT_CLASS(class)->dispose = mv_timeline_area_dispose;
    GTK_WIDGET_CLASS(class)->draw = mv_timeline_area_draw;
    GTK_WIDGET_CLASS(class)->query_tooltip = mv_timeline_area_query_tooltip;
    range_selected_signal =
        g_signal_new("range-selected", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                     NULL, G_TYPE_NONE, 2, G_TYPE_UINT64, G_TYPE_UINT64);
}

static void mv_timeline_area_init(MvTimelineArea *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    gtk_widget_add_events(widget, GDK_BUTTON_PRESS_MASK | GDK_BUTTON_RELEASE_MASK |
                                      GDK_POINTER_MOTION_MASK);
    gtk_widget_set_has_tooltip(widget, TRUE);
    self->drag = gtk_gesture_drag_new(widget);
    g_signal_connect_swapped(self->drag, "drag-begin", G_CALLBACK(on_drag_begin), self);
    g_signal_connect_swapped(self->drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(self->drag, "drag-end", G_CALLBACK(on_drag_end), self);
}
