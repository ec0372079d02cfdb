#include "viewer/ui/widgets/query-bar.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/ui/model/filters.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/process-chooser.h"

#include <glib/gi18n.h>

enum { CHIP_CHARACTERS = 30, METRIC_CHARACTERS = 14 };

struct _MvQueryBar {
    GtkBox parent;
    GtkComboBoxText *metrics;
    MvProcessChooser *processes;
    GtkLabel *caption;
    GtkLabel *change;
    GtkBox *chip_box;
    GtkLabel *work;

    GtkWidget *chips[MV_FILTERS];
    GtkLabel *chip_labels[MV_FILTERS];
    MvSession *session;
    gboolean has_metrics;
    const char *listed_events;
    gboolean is_updating;
};

G_DEFINE_TYPE(MvQueryBar, mv_query_bar, GTK_TYPE_BOX)

static void on_metric_changed(MvQueryBar *self)
{
    const char *name = gtk_combo_box_get_active_id(GTK_COMBO_BOX(self->metrics));
    if (self->is_updating || !self->session || !name)
        return;
    MvRequest request = mv_session_get_request(self->session);
    MvMetric metric = mv_metric_parse(name);
    mv_request_set_metric(&request, metric, name);
    if (request.page == MV_PAGE_LEAKS || request.page == MV_PAGE_CAUSES ||
        request.page == MV_PAGE_HOLDERS)
        request.page = MV_PAGE_CALL_TREE;
    mv_session_ask(self->session, &request);
}

static void list_metrics(MvQueryBar *self, const MvResult *result)
{
    const char *events = result->cpu ? mv_metric_name(MV_METRIC_CPU) : NULL;
    for (guint i = 0; i < result->events->len; i++) {
        const MvEventResult *event = &g_array_index(result->events, MvEventResult, i);
        if (mv_perf_has_samples(&event->info) &&
            !(result->cpu && g_str_equal(event->name, result->cpu->name)))
            events = mv_lines_add(events, event->name);
    }
    if (self->has_metrics && events == self->listed_events)
        return;
    self->has_metrics = TRUE;
    self->listed_events = events;
    gtk_combo_box_text_remove_all(self->metrics);
    for (MvMetric metric = 0; metric < MV_METRIC_CPU; metric++)
        gtk_combo_box_text_append(self->metrics, mv_metric_name(metric), mv_metric_title(metric));
    g_auto(GStrv) names = g_strsplit(events ? events : "", "\n", -1);
    for (char **name = names; *name; name++) {
        gboolean is_cpu = mv_metric_parse(*name) == MV_METRIC_CPU;
        gtk_combo_box_text_append(self->metrics, *name,
                                  is_cpu ? mv_metric_title(MV_METRIC_CPU) : *name);
    }
}

static void show_metric(MvQueryBar *self, const MvView *view)
{
    MvRequest request = mv_session_get_request(self->session);
    MvMetric metric = mv_request_page_metric(&request);
    self->is_updating = TRUE;
    list_metrics(self, view->result);
    gtk_combo_box_set_active_id(GTK_COMBO_BOX(self->metrics), metric == MV_METRIC_EVENT
                                                                  ? request.query.event
                                                                  : mv_metric_name(metric));
    self->is_updating = FALSE;
}

static void show_caption(MvQueryBar *self, const MvView *view)
{
    MvMetric metric = mv_view_metric(view);
    const MvResult *result = view->result, *baseline = view->baseline;
    mv_label_take(self->caption, result->processes->len ? mv_describe_total(result, metric)
                                                        : g_strdup(_("No process to measure")));
    g_object_set(self->caption, "tooltip-text", gtk_label_get_text(self->caption), NULL);
    gboolean has_change = baseline && !mv_describe_missing_metric(result, metric) &&
                          !mv_describe_missing_metric(baseline, metric);
    guint64 before = has_change ? baseline->figures.metrics[metric] : 0;
    guint64 after = result->figures.metrics[metric];
    mv_label_take(self->change, has_change ? mv_format_change(metric, before, after) : NULL);
    mv_widget_set_class(self->change, "grew", after > before);
}

static void show_chips(MvQueryBar *self, const MvView *view)
{
    for (MvFilter filter = 0; filter < MV_FILTERS; filter++) {
        g_autofree char *text = mv_filter_describe(filter, view);
        gtk_widget_set_visible(self->chips[filter], text != NULL);
        if (!text || g_str_equal(text, gtk_label_get_text(self->chip_labels[filter])))
            continue;
        g_autofree char *tooltip = g_strdup_printf(_("Remove “%s”"), text);
        gtk_label_set_text(self->chip_labels[filter], text);
        gtk_widget_set_tooltip_text(self->chips[filter], tooltip);
        mv_widget_set_accessible_name(self->chips[filter], text);
    }
}

void mv_query_bar_show(MvQueryBar *self, MvSession *session)
{
    g_set_object(&self->session, session);
    mv_process_chooser_show(self->processes, session);
    if (!session)
        return;
    const MvView *view = mv_session_get_view(session);
    show_metric(self, view);
    show_caption(self, view);
    show_chips(self, view);
}

void mv_query_bar_show_work(MvQueryBar *self, const char *work)
{
    mv_label_show(self->work, work);
}

static void add_chip(MvQueryBar *self, MvFilter filter)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 4);
    self->chip_labels[filter] = g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END,
                                             "max-width-chars", CHIP_CHARACTERS, NULL);
    gtk_container_add(GTK_CONTAINER(box), GTK_WIDGET(self->chip_labels[filter]));
    gtk_container_add(GTK_CONTAINER(box),
                      gtk_image_new_from_icon_name("window-close-symbolic", GTK_ICON_SIZE_MENU));
    gtk_widget_show_all(box);
    self->chips[filter] =
        g_object_new(GTK_TYPE_BUTTON, "child", box, "action-target", g_variant_new_uint32(filter),
                     "action-name", "view.remove-filter", NULL);
    mv_widget_add_class(self->chips[filter], "chip");
    gtk_container_add(GTK_CONTAINER(self->chip_box), self->chips[filter]);
}

static void mv_query_bar_finalize(GObject *object)
{
    g_clear_object(&MV_QUERY_BAR(object)->session);
    G_OBJECT_CLASS(mv_query_bar_parent_class)->finalize(object);
}

static void mv_query_bar_class_init(MvQueryBarClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_query_bar_finalize;
    g_type_ensure(mv_process_chooser_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/query-bar.ui");
    gtk_widget_class_bind_template_child(widget, MvQueryBar, metrics);
    gtk_widget_class_bind_template_child(widget, MvQueryBar, processes);
    gtk_widget_class_bind_template_child(widget, MvQueryBar, caption);
    gtk_widget_class_bind_template_child(widget, MvQueryBar, change);
    gtk_widget_class_bind_template_child(widget, MvQueryBar, chip_box);
    gtk_widget_class_bind_template_child(widget, MvQueryBar, work);
    gtk_widget_class_bind_template_callback(widget, on_metric_changed);
}

static void mv_query_bar_init(MvQueryBar *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    for (MvFilter filter = 0; filter < MV_FILTERS; filter++)
        add_chip(self, filter);
    g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(self->metrics));
    g_object_set(cells->data, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "max-width-chars",
                 METRIC_CHARACTERS, NULL);
}
