#include "viewer/ui/capture-page.h"

#include "viewer/analysis/describe.h"
#include "viewer/analysis/text.h"
#include "viewer/ui/call-tree.h"
#include "viewer/ui/problem-bar.h"
#include "viewer/ui/timeline-area.h"

#include <glib/gi18n.h>

struct _MvCapturePage {
    GtkBox parent;
    MvProblemBar *problem_bar;
    MvTimelineArea *timeline;
    GtkComboBoxText *process_chooser;
    GtkComboBoxText *metric_chooser;
    GtkWidget *range_button;
    GtkLabel *range_label;
    GtkLabel *caption;
    GtkLabel *totals;
    GtkStack *pages;
    MvCallTree *call_tree;
    GtkLabel *no_results;

    MvSession *session;
    char *listed_processes;
    gboolean is_updating;
};

G_DEFINE_TYPE(MvCapturePage, mv_capture_page, GTK_TYPE_BOX)

static void on_choice_changed(MvCapturePage *self)
{
    if (self->is_updating || !self->session)
        return;
    MvViewRequest request = *mv_session_get_request(self->session);
    const char *serial = gtk_combo_box_get_active_id(GTK_COMBO_BOX(self->process_chooser));
    request.metric = gtk_combo_box_get_active(GTK_COMBO_BOX(self->metric_chooser));
    request.query.serial = serial ? g_ascii_strtoull(serial, NULL, 10) : 0;
    mv_session_set_request(self->session, &request);
}

static void on_range_selected(MvCapturePage *self, guint64 from_tick, guint64 to_tick)
{
    if (!self->session)
        return;
    MvViewRequest request = *mv_session_get_request(self->session);
    request.query.from_tick = from_tick;
    request.query.to_tick = to_tick;
    mv_session_set_request(self->session, &request);
}

static void list_processes(MvCapturePage *self, const GArray *processes)
{
    g_autoptr(GString) serials = g_string_new(NULL);
    for (guint i = 0; i < processes->len; i++) {
        const MvProcessInfo *info = &g_array_index(processes, MvProcessInfo, i);
        g_string_append_printf(serials, "%" G_GUINT64_FORMAT " %s ", info->serial, info->name);
    }
    gboolean is_open;
    g_object_get(self->process_chooser, "popup-shown", &is_open, NULL);
    if (is_open || g_strcmp0(serials->str, self->listed_processes) == 0)
        return;
    g_free(self->listed_processes);
    self->listed_processes = g_strdup(serials->str);

    gtk_combo_box_text_remove_all(self->process_chooser);
    gtk_combo_box_text_append(self->process_chooser, "0", _("All Processes"));
    for (guint i = 0; i < processes->len; i++) {
        const MvProcessInfo *info = &g_array_index(processes, MvProcessInfo, i);
        g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, info->serial);
        g_autofree char *name = mv_describe_process(info);
        gtk_combo_box_text_append(self->process_chooser, id, name);
    }
    gtk_widget_set_visible(GTK_WIDGET(self->process_chooser), processes->len > 1);
}

static void show_choices(MvCapturePage *self, const MvView *view)
{
    /* The session's request, since the view may be for an earlier one. */
    const MvViewRequest *request = mv_session_get_request(self->session);
    g_autofree char *serial = g_strdup_printf("%" G_GUINT64_FORMAT, request->query.serial);
    self->is_updating = TRUE;
    list_processes(self, view->processes);
    gtk_combo_box_set_active_id(GTK_COMBO_BOX(self->process_chooser), serial);
    gtk_combo_box_set_active(GTK_COMBO_BOX(self->metric_chooser), (int)request->metric);
    self->is_updating = FALSE;

    g_autofree char *range = mv_describe_range(view->result);
    gtk_label_set_text(self->range_label, range);
    atk_object_set_name(gtk_widget_get_accessible(self->range_button), range);
    gtk_widget_set_visible(self->range_button, mv_query_has_range(&view->request.query));
}

static const MvScan *find_latest_scan(const MvResult *result)
{
    const MvScan *latest = NULL;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvScan *scan = g_array_index(result->processes, MvProcessResult, i).leaks.scan;
        if (scan && (!latest || scan->tick > latest->tick))
            latest = scan;
    }
    return latest;
}

static char *describe_background(const MvResult *result, MvMetric metric)
{
    if (metric == MV_METRIC_LEAKED && result->has_scan)
        return mv_describe_scan(find_latest_scan(result));
    if (metric == MV_METRIC_GROWTH && mv_result_ticks_left(result))
        return mv_describe_outlook(result);
    const MvFigures *figures = &result->figures;
    g_autofree char *peak = mv_format_bytes(figures->metrics[MV_METRIC_PEAK]);
    g_autofree char *count = mv_format_count(figures->metrics[MV_METRIC_ALLOCATIONS]);
    g_autofree char *share = mv_format_share(mv_figures_complete_share(figures));
    return g_strdup_printf(_("Peak: %s · Allocations: %s · Complete stacks: %s"), peak, count,
                           share);
}

static void show_caption(MvCapturePage *self, const MvView *view)
{
    g_autofree char *caption = mv_describe_total(view->result, view->request.metric);
    gboolean has_process = view->result->processes->len > 0;
    gtk_label_set_text(self->caption, has_process ? caption : _("No process to measure"));
    gtk_widget_set_visible(GTK_WIDGET(self->totals), has_process);

    g_autofree char *totals = describe_background(view->result, view->request.metric);
    gtk_label_set_text(self->totals, totals);
}

static const char *explain_no_results(const MvView *view)
{
    if (view->processes->len)
        return _("Nothing to show for this metric and range");
    if (view->is_live)
        return _("Waiting for a traced program to start…");
    return view->result->is_complete ? mv_describe_no_process() : _("No process was traced.");
}

void mv_capture_page_show(MvCapturePage *self, MvSession *session, const char *link_problem)
{
    MvView *view = session ? mv_session_get_view(session) : NULL;
    g_set_object(&self->session, session);
    mv_timeline_area_show(self->timeline, view);
    mv_problem_bar_show(self->problem_bar, view, link_problem);
    if (!view) {
        mv_call_tree_clear(self->call_tree);
        return;
    }
    show_choices(self, view);
    show_caption(self, view);
    mv_call_tree_show(self->call_tree, view, mv_session_get_open_rows(session));
    gtk_label_set_text(self->no_results, explain_no_results(view));
    gtk_stack_set_visible_child_name(self->pages,
                                     mv_tree_root(view->tree)->child_count ? "call-tree" : "none");
}

static void mv_capture_page_dispose(GObject *object)
{
    MvCapturePage *self = MV_CAPTURE_PAGE(object);
    g_clear_object(&self->session);
    g_clear_pointer(&self->listed_processes, g_free);
    G_OBJECT_CLASS(mv_capture_page_parent_class)->dispose(object);
}

static void mv_capture_page_class_init(MvCapturePageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = mv_capture_page_dispose;
    g_type_ensure(mv_call_tree_get_type());
    g_type_ensure(mv_problem_bar_get_type());
    g_type_ensure(mv_timeline_area_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/capture-page.ui");
    gtk_widget_class_bind_template_child(widget, MvCapturePage, problem_bar);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, timeline);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, process_chooser);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, metric_chooser);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, range_button);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, range_label);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, caption);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, totals);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, pages);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, call_tree);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, no_results);
    gtk_widget_class_bind_template_callback(widget, on_choice_changed);
    gtk_widget_class_bind_template_callback(widget, on_range_selected);
}

static void mv_capture_page_init(MvCapturePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    for (MvMetric metric = 0; metric < MV_METRICS; metric++)
        gtk_combo_box_text_append_text(self->metric_chooser, mv_metric_title(metric));
    g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(self->process_chooser));
    g_object_set(cells->data, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 32, NULL);
}
