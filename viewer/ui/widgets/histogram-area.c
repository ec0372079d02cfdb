#include "viewer/ui/widgets/histogram-area.h"

#include "viewer/base/text.h"
#include "viewer/draw/histogram.h"
#include "viewer/ui/widgets/helpers.h"

struct _MvHistogramArea {
    GtkDrawingArea parent;
    MvHistogram counts;
    MvHistogram baseline;
    MvHistogramChart chart;
};

G_DEFINE_TYPE(MvHistogramArea, mv_histogram_area, GTK_TYPE_DRAWING_AREA)

static guint chosen_signal;

static gboolean mv_histogram_area_draw(GtkWidget *widget, cairo_t *cr)
{
    MvCanvas canvas = mv_widget_canvas(widget, cr);
    mv_histogram_draw(&MV_HISTOGRAM_AREA(widget)->chart, &canvas);
    if (gtk_widget_has_visible_focus(widget))
        gtk_render_focus(gtk_widget_get_style_context(widget), cr, 0, 0, canvas.width,
                         canvas.height);
    return GDK_EVENT_PROPAGATE;
}

static char *describe_bucket(MvHistogramArea *self, int bucket)
{
    g_autofree char *bounds = mv_describe_bucket(mv_bucket_bounds(bucket), self->chart.is_lifetime);
    g_autofree char *blocks =
        mv_format_blocks(self->counts.bytes[bucket], self->counts.blocks[bucket]);
    return g_strdup_printf("%s: %s", bounds, blocks);
}

static void light(MvHistogramArea *self, int bucket)
{
    if (bucket == self->chart.lit_bucket)
        return;
    g_autofree char *text = bucket < 0 ? NULL : describe_bucket(self, bucket);
    self->chart.lit_bucket = bucket;
    gtk_widget_set_tooltip_text(GTK_WIDGET(self), text);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void choose(MvHistogramArea *self)
{
    if (self->chart.lit_bucket >= 0 && self->counts.blocks[self->chart.lit_bucket])
        g_signal_emit(self, chosen_signal, 0, (guint)self->chart.lit_bucket);
}

static gboolean on_pointer(MvHistogramArea *self, GdkEvent *event)
{
    double x = -1;
    if (event->type != GDK_LEAVE_NOTIFY)
        gdk_event_get_coords(event, &x, NULL);
    light(self, mv_histogram_bucket_at(&self->chart,
                                       x / gtk_widget_get_allocated_width(GTK_WIDGET(self))));
    if (event->type == GDK_BUTTON_PRESS && event->button.button == GDK_BUTTON_PRIMARY)
        choose(self);
    return GDK_EVENT_PROPAGATE;
}

static gboolean on_key_press(MvHistogramArea *self, GdkEventKey *event)
{
    int first, last, step = (event->keyval == GDK_KEY_Right) - (event->keyval == GDK_KEY_Left);
    if (event->state & GDK_MOD1_MASK || !mv_histogram_extent(&self->chart, &first, &last))
        return GDK_EVENT_PROPAGATE;
    if (step)
        light(self, CLAMP(self->chart.lit_bucket + step, first, last));
    else if (event->keyval == GDK_KEY_Return)
        choose(self);
    return step || event->keyval == GDK_KEY_Return;
}

void mv_histogram_area_show(MvHistogramArea *self, const MvHistogram *counts,
                            const MvHistogram *baseline, gboolean is_lifetime)
{
    self->counts = *counts;
    self->baseline = baseline ? *baseline : (MvHistogram){ 0 };
    self->chart.baseline = baseline ? &self->baseline : NULL;
    self->chart.is_lifetime = is_lifetime;
    g_autoptr(GString) description = g_string_new(NULL);
    for (int bucket = 0; bucket < MV_BUCKETS; bucket++) {
        g_autofree char *line = counts->blocks[bucket] ? describe_bucket(self, bucket) : NULL;
        if (line)
            g_string_append_printf(description, "%s\n", line);
    }
    mv_widget_set_accessible_description(self, description->str);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void mv_histogram_area_class_init(MvHistogramAreaClass *class)
{
    GTK_WIDGET_CLASS(class)->draw = mv_histogram_area_draw;
    chosen_signal = g_signal_new("bucket-chosen", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0,
                                 NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void mv_histogram_area_init(MvHistogramArea *self)
{
    self->chart = (MvHistogramChart){ .counts = &self->counts, .lit_bucket = -1 };
    gtk_widget_set_can_focus(GTK_WIDGET(self), TRUE);
    gtk_widget_add_events(GTK_WIDGET(self),
                          GDK_BUTTON_PRESS_MASK | GDK_POINTER_MOTION_MASK | GDK_LEAVE_NOTIFY_MASK);
    g_signal_connect(self, "motion-notify-event", G_CALLBACK(on_pointer), NULL);
    g_signal_connect(self, "leave-notify-event", G_CALLBACK(on_pointer), NULL);
    g_signal_connect(self, "button-press-event", G_CALLBACK(on_pointer), NULL);
    g_signal_connect(self, "key-press-event", G_CALLBACK(on_key_press), NULL);
}
