#include "viewer/ui/capture-page.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/ui/model/settings.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/problem-bar.h"
#include "viewer/ui/widgets/query-bar.h"
#include "viewer/ui/widgets/side-pane.h"
#include "viewer/ui/widgets/snapshot-list.h"
#include "viewer/ui/widgets/table.h"
#include "viewer/ui/widgets/timeline-area.h"

#include <glib/gi18n.h>

enum { SIDE_PANE_PERCENT = 44, TIMELINE_PERCENT = 24 };

static const struct {
    GType (*get_type)(void);
    void (*show)(GtkWidget *page, MvSession *session);
} page_kinds[MV_PAGES] = {
    [MV_PAGE_OVERVIEW] = { mv_overview_page_get_type, mv_overview_page_show },
    [MV_PAGE_LEAKS] = { mv_leaks_page_get_type, mv_leaks_page_show },
    [MV_PAGE_FLAME_GRAPH] = { mv_flame_page_get_type, mv_flame_page_show },
    [MV_PAGE_CALL_TREE] = { mv_tree_page_get_type, mv_tree_page_show },
    [MV_PAGE_FUNCTIONS] = { mv_functions_page_get_type, mv_functions_page_show },
    [MV_PAGE_HEAP] = { mv_heap_page_get_type, mv_heap_page_show },
    [MV_PAGE_CAUSES] = { mv_causes_page_get_type, mv_causes_page_show },
    [MV_PAGE_HOLDERS] = { mv_holders_page_get_type, mv_holders_page_show },
};

struct _MvCapturePage {
    GtkBox parent;
    MvProblemBar *problem_bar;
    MvTimelineArea *timeline;
    MvQueryBar *query_bar;
    GtkPaned *rows;
    GtkPaned *columns;
    GtkStack *stack;
    GtkLabel *no_results;
    MvSidePane *side_pane;

    GtkWidget *pages[MV_PAGES];
    MvSession *session;
    gboolean wants_search;
    gboolean has_placed_side_pane;
};

G_DEFINE_TYPE(MvCapturePage, mv_capture_page, GTK_TYPE_BOX)

/* Why the view's page has nothing to show, or NULL if it has. */
static const char *explain_emptiness(const MvView *view, gboolean is_device, gboolean has_snapshots)
{
    MvPage page = view->request.page;
    if (page == MV_PAGE_OVERVIEW && (has_snapshots || view->insights->len))
        return NULL;
    if (!view->process_tree->len && view->is_live)
        return is_device ? _("Nothing is traced yet. Click Processes to attach to a program that "
                             "is running.")
                         : _("Waiting for a traced program to start…");
    if (!view->process_tree->len)
        return view->result->is_complete ? mv_describe_no_process() : _("No process was traced.");
    if (page == MV_PAGE_CAUSES && !view->causes->band_count)
        return _("The collector has sent no history for this time.");
    if (!mv_page_has_selection(page) || page == MV_PAGE_LEAKS || page == MV_PAGE_HOLDERS)
        return NULL;
    if (view->baseline && mv_describe_missing_metric(view->baseline, view->request.metric))
        return _("The baseline has no figures for this metric.");
    if (view->profile->total[MV_COLUMN_VALUE] || view->profile->total[MV_COLUMN_BASELINE])
        return NULL;
    const char *lack = mv_describe_missing_metric(view->result, view->request.metric);
    return lack ? lack : _("Try another metric, or remove a filter.");
}

static void show_selection(MvCapturePage *self)
{
    const MvView *view = self->session ? mv_session_get_view(self->session) : NULL;
    gboolean is_shown = view && mv_page_has_selection(view->request.page) &&
                        mv_session_get_selection(self->session) &&
                        g_settings_get_boolean(mv_settings(), "side-pane");
    if (is_shown && !self->has_placed_side_pane) {
        int width = gtk_widget_get_allocated_width(gtk_widget_get_toplevel(GTK_WIDGET(self)));
        gtk_paned_set_position(self->columns, width * (100 - SIDE_PANE_PERCENT) / 100);
        self->has_placed_side_pane = TRUE;
    }
    gtk_widget_set_visible(GTK_WIDGET(self->side_pane), is_shown);
    mv_side_pane_show(self->side_pane, is_shown ? self->session : NULL);
    mv_timeline_area_show(self->timeline, self->session);
}

static void show_request(MvCapturePage *self)
{
    mv_query_bar_show(self->query_bar, self->session);
    mv_timeline_area_show(self->timeline, self->session);
}

static void set_session(MvCapturePage *self, MvSession *session)
{
    if (self->session)
        g_signal_handlers_disconnect_by_data(self->session, self);
    g_set_object(&self->session, session);
    if (!session)
        return;
    int height = gtk_widget_get_allocated_height(gtk_widget_get_toplevel(GTK_WIDGET(self)));
    gtk_paned_set_position(self->rows, height * TIMELINE_PERCENT / 100);
    g_signal_connect_swapped(session, "selection-changed", G_CALLBACK(show_selection), self);
    g_signal_connect_swapped(session, "request-changed", G_CALLBACK(show_request), self);
}

static void focus_search(MvCapturePage *self, MvPage page)
{
    if (self->wants_search &&
        (page == MV_PAGE_FLAME_GRAPH || page == MV_PAGE_FUNCTIONS || page == MV_PAGE_HOLDERS)) {
        gtk_widget_grab_focus(self->pages[page]);
        self->wants_search = FALSE;
    }
}

void mv_capture_page_show(MvCapturePage *self, MvSession *session, MvFeed *feed)
{
    const MvView *view = session ? mv_session_get_view(session) : NULL;
    MvRemote *remote = feed && mv_feed_is_device(feed) ? mv_feed_get_remote(feed) : NULL;
    const GPtrArray *snapshots = remote ? mv_remote_get_snapshots(remote) : NULL;
    if (session != self->session)
        set_session(self, session);
    const char *problem = session ? mv_worker_get_error(mv_session_get_worker(session)) : NULL;
    mv_problem_bar_show(self->problem_bar, view,
                        problem || !feed ? problem : mv_feed_get_problem(feed));
    mv_query_bar_show(self->query_bar, session);
    mv_snapshot_list_show(MV_SNAPSHOT_LIST(mv_overview_page_get_snapshots(
                              MV_OVERVIEW_PAGE(self->pages[MV_PAGE_OVERVIEW]))),
                          snapshots);
    if (view) {
        const char *emptiness =
            explain_emptiness(view, remote != NULL, snapshots && snapshots->len);
        mv_label_show(self->no_results, emptiness);
        gtk_stack_set_visible_child_name(self->stack,
                                         emptiness ? "nothing" : mv_page_name(view->request.page));
        focus_search(self, view->request.page);
        gtk_widget_set_visible(GTK_WIDGET(self->timeline), !mv_result_is_inspection(view->result));
    }
    for (MvPage page = 0; page < MV_PAGES; page++)
        page_kinds[page].show(self->pages[page],
                              view && view->request.page == page ? session : NULL);
    show_selection(self);
}

void mv_capture_page_show_work(MvCapturePage *self, const char *work)
{
    mv_query_bar_show_work(self->query_bar, work);
}

void mv_capture_page_start_search(MvCapturePage *self)
{
    if (!self->session)
        return;
    MvRequest request = mv_session_get_request(self->session);
    self->wants_search = TRUE;
    focus_search(self, mv_session_get_view(self->session)->request.page);
    if (self->wants_search) {
        request.page = MV_PAGE_FUNCTIONS;
        mv_session_ask(self->session, &request);
    }
}

static void mv_capture_page_class_init(MvCapturePageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    g_type_ensure(mv_problem_bar_get_type());
    g_type_ensure(mv_query_bar_get_type());
    g_type_ensure(mv_side_pane_get_type());
    g_type_ensure(mv_table_get_type());
    g_type_ensure(mv_timeline_area_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/capture-page.ui");
    gtk_widget_class_bind_template_child(widget, MvCapturePage, problem_bar);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, timeline);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, query_bar);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, rows);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, columns);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, stack);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, no_results);
    gtk_widget_class_bind_template_child(widget, MvCapturePage, side_pane);
}

static void mv_capture_page_init(MvCapturePage *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    for (MvPage page = 0; page < MV_PAGES; page++) {
        self->pages[page] = g_object_new(page_kinds[page].get_type(), "visible", TRUE, NULL);
        gtk_stack_add_named(self->stack, self->pages[page], mv_page_name(page));
    }
    g_signal_connect_object(mv_settings(), "changed::side-pane", G_CALLBACK(show_selection), self,
                            G_CONNECT_SWAPPED);
}
