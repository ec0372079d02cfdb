#include "viewer/base/text.h"
#include "viewer/ui/view-actions.h"
#include "viewer/ui/window-private.h"

#include <glib/gi18n.h>

enum { WORK_POLL_MS = 250 };

G_DEFINE_TYPE(MvWindow, mv_window, GTK_TYPE_APPLICATION_WINDOW)

void mv_window_enable(MvWindow *self, const char *action, gboolean is_enabled)
{
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), action)), is_enabled);
}

static void show_header(MvWindow *self, const MvView *view)
{
    static const char *const view_actions[] = { "save", "export", "compare", "symbols", "search" };
    gboolean is_link_lost = self->feed && mv_feed_get_state(self->feed) == MV_FEED_LINK_LOST;
    const char *name = self->feed ? mv_feed_get_name(self->feed) : self->file_name;
    g_autofree char *title = mv_make_printable(name ? name : _("Memview"));
    g_autofree char *subtitle = view ? mv_window_describe_view(view, is_link_lost) : NULL;
    if (g_strcmp0(title, gtk_header_bar_get_title(self->header)) != 0)
        gtk_header_bar_set_title(self->header, title);
    if (g_strcmp0(subtitle, gtk_header_bar_get_subtitle(self->header)) != 0)
        gtk_header_bar_set_subtitle(self->header, subtitle);
    for (gsize i = 0; i < G_N_ELEMENTS(view_actions); i++)
        mv_window_enable(self, view_actions[i], view != NULL);
    mv_window_update_device_actions(self, view);
}

static void show_status(MvWindow *self, MvStatus status, const char *detail, double progress)
{
    show_header(self, NULL);
    gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->status_page));
    mv_status_page_show(self->status_page, status, detail, progress);
}

static void show_view(MvWindow *self, MvView *view)
{
    show_header(self, view);
    mv_capture_page_show(self->capture_page, self->session, self->feed);
    if (self->feed && mv_feed_is_device(self->feed))
        mv_processes_page_show(self->processes_page, mv_feed_get_remote(self->feed), view);
    GtkWidget *page = mv_window_lists_processes(self, view) ? GTK_WIDGET(self->processes_page)
                                                            : GTK_WIDGET(self->capture_page);
    if (page == gtk_stack_get_visible_child(self->content))
        return;
    gtk_stack_set_visible_child(self->content, page);
    if (page == GTK_WIDGET(self->processes_page))
        mv_processes_page_start_search(self->processes_page);
}

void mv_window_refresh(MvWindow *self)
{
    MvFeedState state = self->feed ? mv_feed_get_state(self->feed) : MV_FEED_ENDED;
    const char *problem = self->feed ? mv_feed_get_problem(self->feed) : NULL;
    MvWorker *worker = self->session ? mv_session_get_worker(self->session) : NULL;
    double progress;
    if (state == MV_FEED_CONNECTING) {
        show_status(self, MV_STATUS_CONNECTING, mv_feed_get_name(self->feed), 0);
    } else if (state == MV_FEED_NEEDS_KEY) {
        show_status(self, MV_STATUS_NEEDS_KEY, problem, 0);
    } else if (state == MV_FEED_NEEDS_DEPLOYING) {
        show_status(self, MV_STATUS_NEEDS_DEPLOYING, problem, 0);
    } else if (state == MV_FEED_FAILED) {
        show_status(self, mv_feed_is_device(self->feed) ? MV_STATUS_UNREACHABLE : MV_STATUS_FAILED,
                    problem, 0);
    } else if (mv_worker_get_error(worker) && !mv_worker_get_view(worker)) {
        show_status(self, MV_STATUS_FAILED, mv_worker_get_error(worker), 0);
    } else if (!mv_worker_get_view(worker)) {
        g_autofree char *work = mv_worker_describe_work(worker, &progress);
        show_status(self, MV_STATUS_LOADING, work, progress);
    } else {
        show_view(self, mv_worker_get_view(worker));
    }
}

/* Work is shown only if two checks in a row find it, so that short jobs do not flicker. */
static gboolean show_work(gpointer data)
{
    MvWindow *self = data;
    MvWorker *worker = mv_session_get_worker(self->session);
    MvRemote *remote = self->feed ? mv_feed_get_remote(self->feed) : NULL;
    gboolean is_behind = mv_worker_is_behind(worker);
    double progress = -1;
    g_autofree char *work = is_behind && self->was_behind
                                ? mv_worker_describe_work(worker, &progress)
                            : remote ? mv_remote_describe_work(remote)
                                     : NULL;
    g_autofree char *line = !work          ? NULL
                            : progress < 0 ? g_strdup_printf(_("%s…"), work)
                                           : g_strdup_printf(_("%s… %.0f%%"), work, progress * 100);
    mv_capture_page_show_work(self->capture_page, line);
    if (!mv_worker_get_view(worker))
        mv_window_refresh(self);
    self->was_behind = is_behind;
    self->work_timer = is_behind || remote ? self->work_timer : 0;
    return self->work_timer != 0;
}

static void watch_work(MvWindow *self)
{
    if (!self->work_timer)
        self->work_timer = g_timeout_add(WORK_POLL_MS, show_work, self);
}

static void drop_capture(MvWindow *self)
{
    g_clear_handle_id(&self->work_timer, g_source_remove);
    if (self->session) {
        mv_worker_close(mv_session_get_worker(self->session));
        mv_capture_page_show(self->capture_page, NULL, NULL);
        mv_processes_page_show(self->processes_page, NULL, NULL);
        gtk_widget_insert_action_group(GTK_WIDGET(self), "view", NULL);
        g_signal_handlers_disconnect_by_data(self->session, self);
    }
    if (self->feed) {
        g_signal_handlers_disconnect_by_data(self->feed, self);
        mv_feed_close(self->feed);
    }
    self->list_choice = MV_LIST_IF_NOTHING_IS_TRACED;
    g_clear_object(&self->session);
    g_clear_object(&self->feed);
    g_clear_pointer(&self->file_name, g_free);
    g_clear_pointer(&self->file_folder, g_free);
}

void mv_window_reset(MvWindow *self, const GError *error)
{
    drop_capture(self);
    show_status(self, error ? MV_STATUS_FAILED : MV_STATUS_NOTHING_OPEN,
                error ? error->message
                      : _("Connect to a device and attach to a program that is running there, or "
                          "drop a capture here."),
                0);
}

static void load_places(MvWindow *self, const char *device)
{
    g_free(self->device);
    self->device = g_strdup(device ? device : "");
    mv_places_clear(&self->places);
    self->places = mv_settings_get_places(self->device);
    mv_places_prefer(&self->places, &self->startup->symbol_paths);
}

MvSymbolPaths mv_window_get_symbol_paths(MvWindow *self)
{
    MvSymbolPaths paths = mv_places_as_paths(&self->places, &self->startup->symbol_paths);
    paths.capture_folder = self->file_folder;
    return paths;
}

static MvRequest make_first_request(MvWindow *self)
{
    const MvStartup *startup = self->startup;
    MvRequest request = { .query = MV_QUERY_EVERYTHING,
                          .order = MV_FIELD_SELF,
                          .metric = self->feed || *self->device ? MV_METRIC_LIVE : MV_METRIC_PEAK };
    MvRequest preferred = request;
    mv_request_take_preferences(&preferred);
    if (self->uses_startup_query) {
        request.query = startup->query;
        request.metric = startup->has_metric ? startup->metric : request.metric;
    }
    self->uses_startup_query = FALSE;
    request.query.suppressions = startup->query.suppressions;
    request.query.folds_wrappers |= preferred.query.folds_wrappers;
    if (preferred.query.wrappers)
        request.query.wrappers = mv_lines_add(request.query.wrappers, preferred.query.wrappers);
    request.suppressed = preferred.suppressed;
    return request;
}

static void start_session(MvWindow *self, MvCapture *capture)
{
    MvRequest request = make_first_request(self);
    MvSymbolPaths paths = mv_window_get_symbol_paths(self);
    self->session = mv_session_new(mv_worker_new(capture, &paths, self->feed != NULL), &request);
    GActionGroup *actions = mv_view_actions_new(self->session);
    gtk_widget_insert_action_group(GTK_WIDGET(self), "view", actions);
    g_object_unref(actions);
    g_signal_connect_swapped(self->session, "changed", G_CALLBACK(mv_window_refresh), self);
    g_signal_connect_swapped(self->session, "request-changed", G_CALLBACK(watch_work), self);
    watch_work(self);
}

void mv_window_show_capture(MvWindow *self, MvCapture *capture, const char *device)
{
    drop_capture(self);
    self->file_name = g_path_get_basename(capture->path);
    self->file_folder = g_path_get_dirname(capture->path);
    if (!device)
        mv_settings_add_recent_file(capture->path);
    load_places(self, device);
    start_session(self, capture);
    mv_window_refresh(self);
}

static void on_feed_changed(MvWindow *self)
{
    MvFeedState state = mv_feed_get_state(self->feed);
    if (state >= MV_FEED_RECORDING && !self->session)
        start_session(self, mv_feed_get_capture(self->feed));
    if (self->session && (state == MV_FEED_ENDED || state == MV_FEED_FAILED))
        mv_worker_end_feed(mv_session_get_worker(self->session));
    mv_window_refresh(self);
}

void mv_window_show_feed(MvWindow *self, MvFeed *feed)
{
    drop_capture(self);
    self->feed = g_object_ref(feed);
    load_places(self, mv_feed_is_device(feed) ? mv_feed_get_name(feed) : NULL);
    if (mv_feed_get_remote(feed)) {
        g_signal_connect_object(mv_feed_get_remote(feed), "refused",
                                G_CALLBACK(mv_window_show_refusal), self, G_CONNECT_SWAPPED);
    }
    if (mv_feed_is_device(feed)) {
        MvSymbolPaths paths = mv_window_get_symbol_paths(self);
        g_free(self->last_address);
        self->last_address = g_strdup(mv_feed_get_name(feed));
        mv_feed_connect(feed, &paths);
    }
    g_signal_connect_swapped(feed, "changed", G_CALLBACK(on_feed_changed), self);
    on_feed_changed(self);
}

MvWindow *mv_window_new(GtkApplication *application, const MvStartup *startup)
{
    gboolean is_first = !gtk_application_get_windows(application);
    MvWindow *self = g_object_new(mv_window_get_type(), "application", application, NULL);
    self->startup = startup;
    self->uses_startup_query = is_first;
    mv_window_reset(self, NULL);
    return self;
}

MvWindow *mv_window_choose_for_opening(MvWindow *self)
{
    if (!self->feed || !self->session)
        return self;
    MvWindow *other = mv_window_new(gtk_window_get_application(GTK_WINDOW(self)), self->startup);
    gtk_widget_show(GTK_WIDGET(other));
    return other;
}

static void mv_window_dispose(GObject *object)
{
    MvWindow *self = MV_WINDOW(object);
    drop_capture(self);
    g_clear_pointer(&self->last_address, g_free);
    g_clear_pointer(&self->device, g_free);
    mv_places_clear(&self->places);
    G_OBJECT_CLASS(mv_window_parent_class)->dispose(object);
}

static void mv_window_class_init(MvWindowClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = mv_window_dispose;
    g_type_ensure(mv_capture_page_get_type());
    g_type_ensure(mv_processes_page_get_type());
    g_type_ensure(mv_status_page_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/window.ui");
    gtk_widget_class_bind_template_child(widget, MvWindow, header);
    gtk_widget_class_bind_template_child(widget, MvWindow, recent_button);
    gtk_widget_class_bind_template_child(widget, MvWindow, menu_button);
    gtk_widget_class_bind_template_child(widget, MvWindow, device_buttons);
    gtk_widget_class_bind_template_child(widget, MvWindow, content);
    gtk_widget_class_bind_template_child(widget, MvWindow, status_page);
    gtk_widget_class_bind_template_child(widget, MvWindow, capture_page);
    gtk_widget_class_bind_template_child(widget, MvWindow, processes_page);
    gtk_widget_class_bind_template_child(widget, MvWindow, processes_button);
}

static void mv_window_init(MvWindow *self)
{
    mv_window_add_actions(self);
    mv_window_add_device_actions(self);
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_window_connect_processes_page(self);
    mv_window_add_menus(self);
    mv_window_add_behaviour(self);
}
