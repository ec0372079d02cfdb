/* Blocks by size and lifetime, what RSS is made of, and where the live blocks lie. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/base/text.h"
#include "viewer/draw/residency.h"
#include "viewer/ui/model/ranking.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/histogram-area.h"

#include <glib/gi18n.h>

struct _MvHeapPage {
    GtkScrolledWindow parent;
    MvHistogramArea *sizes;
    MvHistogramArea *lifetimes;
    GtkWidget *gap_note;
    GtkLabel *rss_note;
    GtkWidget *parts;
    GtkWidget *map_card;
    GtkWidget *map;
    MvShownView shown;
    const MvResidency *residency;
    const MvResidency *baseline_residency;
    MvDrawingCache map_picture;
};

G_DEFINE_TYPE(MvHeapPage, mv_heap_page, GTK_TYPE_SCROLLED_WINDOW)

static void on_bucket_chosen(MvHeapPage *self, guint bucket, MvHistogramArea *area)
{
    MvRequest request = mv_session_get_request(self->shown.session);
    if (area == self->sizes)
        request.query.sizes = mv_bucket_bounds(bucket);
    else
        mv_request_set_lifetimes(&request, mv_bucket_bounds(bucket));
    /* The histogram counts what was allocated, so that is what the click asks about. */
    if (request.metric != MV_METRIC_ALLOCATED && request.metric != MV_METRIC_TEMPORARY)
        mv_request_set_metric(&request, MV_METRIC_ALLOCATIONS, NULL);
    request.page = MV_PAGE_FUNCTIONS;
    mv_session_ask(self->shown.session, &request);
}

static gboolean on_draw_parts(MvHeapPage *self, cairo_t *cr)
{
    MvCanvas canvas = mv_widget_canvas(self->parts, cr);
    if (self->residency)
        mv_draw_rss_parts(self->residency, self->baseline_residency, &canvas);
    return GDK_EVENT_PROPAGATE;
}

static void paint_map(const MvCanvas *canvas, gpointer map)
{
    MvHeapPage *self = MV_HEAP_PAGE(gtk_widget_get_ancestor(map, mv_heap_page_get_type()));
    if (self->residency && self->residency->cells->len)
        mv_draw_heap_map(self->residency, canvas);
}

static gboolean on_draw_map(MvHeapPage *self, cairo_t *cr)
{
    MvCanvas canvas = mv_widget_canvas(self->map, cr);
    mv_drawing_cache_show(&self->map_picture, self->map, &canvas, paint_map);
    return GDK_EVENT_PROPAGATE;
}

static char *describe_rss(const MvProcessResult *process)
{
    if (!process)
        return g_strdup(_("This is measured with each leak scan, and none has run."));
    const MvResidency *residency = process->residency;
    g_autofree char *name = mv_describe_process(&process->info);
    g_autofree char *time = mv_format_time(residency->tick, 100);
    g_autofree char *rss = mv_format_bytes(residency->rss_bytes);
    g_autofree char *heap = mv_format_bytes(residency->heap_bytes);
    g_autofree char *figures =
        g_strdup_printf(_("%s at %s: an RSS of %s, for a heap of %s."), name, time, rss, heap);
    return g_strjoin(" ", figures, mv_describe_rss_advice(residency), NULL);
}

static void describe_parts(MvHeapPage *self)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (MvRssPart part = 0; part < MV_RSS_PARTS; part++) {
        g_autofree char *bytes = mv_format_bytes(self->residency->parts[part]);
        g_string_append_printf(text, "%s: %s\n", mv_describe_rss_part(part), bytes);
    }
    mv_widget_set_accessible_description(self->parts, text->str);
}

void mv_heap_page_show(GtkWidget *page, MvSession *session)
{
    MvHeapPage *self = MV_HEAP_PAGE(page);
    MvNews news = mv_shown_view_update(&self->shown, session);
    if (news == MV_NEWS_CLEARED)
        self->residency = self->baseline_residency = NULL;
    if (news <= MV_NEWS_CLEARED)
        return;
    const MvResult *result = self->shown.view->result, *baseline = self->shown.view->baseline;
    mv_histogram_area_show(self->sizes, &result->sizes, baseline ? &baseline->sizes : NULL, FALSE);
    mv_histogram_area_show(self->lifetimes, &result->lifetimes,
                           baseline ? &baseline->lifetimes : NULL, TRUE);

    gtk_widget_set_visible(self->gap_note, result->has_gap);

    const MvProcessResult *process = mv_find_largest_residency(result);
    const MvProcessResult *earlier = baseline ? mv_find_largest_residency(baseline) : NULL;
    const MvResidency *residency = process ? process->residency : NULL;
    if (residency != self->residency)
        mv_drawing_cache_drop(&self->map_picture);
    self->residency = residency;
    self->baseline_residency = earlier ? earlier->residency : NULL;
    mv_label_take(self->rss_note, describe_rss(process));
    if (residency)
        describe_parts(self);
    MvCanvas canvas = mv_widget_canvas(self->parts, NULL);
    gtk_widget_set_size_request(self->parts, -1, mv_rss_parts_height(&canvas));
    gtk_widget_set_visible(self->parts, residency && residency->known_parts);
    gtk_widget_set_visible(self->map_card, residency && residency->cells->len);
    gtk_widget_queue_draw(page);
}

static void mv_heap_page_finalize(GObject *object)
{
    mv_shown_view_update(&MV_HEAP_PAGE(object)->shown, NULL);
    mv_drawing_cache_drop(&MV_HEAP_PAGE(object)->map_picture);
    G_OBJECT_CLASS(mv_heap_page_parent_class)->finalize(object);
}

static void mv_heap_page_class_init(MvHeapPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_heap_page_finalize;
    g_type_ensure(mv_histogram_area_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/heap-page.ui");
    gtk_widget_class_bind_template_child(widget, MvHeapPage, sizes);
    gtk_widget_class_bind_template_child(widget, MvHeapPage, lifetimes);
    gtk_widget_class_bind_template_child(widget, MvHeapPage, gap_note);
    gtk_widget_class_bind_template_child(widget, MvHeapPage, rss_note);
    gtk_widget_class_bind_template_child(widget, MvHeapPage, parts);
    gtk_widget_class_bind_template_child(widget, MvHeapPage, map_card);
    gtk_widget_class_bind_template_child(widget, MvHeapPage, map);
    gtk_widget_class_bind_template_callback(widget, on_bucket_chosen);
    gtk_widget_class_bind_template_callback(widget, on_draw_parts);
    gtk_widget_class_bind_template_callback(widget, on_draw_map);
}

static void mv_heap_page_init(MvHeapPage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
