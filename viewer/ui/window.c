#include "viewer/analysis/describe.h"
#include "viewer/analysis/text.h"
#include "viewer/ui/window-private.h"

#include <glib/gi18n.h>

G_DEFINE_TYPE(MvWindow, mv_window, GTK_TYPE_APPLICATION_WINDOW)

static void enable(MvWindow *self, const char *action, gboolean is_enabled)
{
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), action)), is_enabled);
}

static void add_part(GString *line, const char *part)
{
    g_autofree char *printable = mv_make_printable(part);
    if (*part)
        g_string_append_printf(line, "%s%s", line->len ? " · " : "", printable);
}

static char *describe_view(const MvView *view, gboolean is_link_lost)
{
    GString *line = g_string_new(NULL);
    const GArray *processes = view->result->processes;
    const MvProcessInfo *first =
        processes->len ? &g_array_index(processes, MvProcessResult, 0).info : NULL;
    g_autofree char *who =
        processes->len == 1
            ? mv_describe_process(first)
            : g_strdup_printf(ngettext("%u process", "%u processes", processes->len),
                              processes->len);
    g_autofree char *end = processes->len == 1 && first->end ? mv_describe_end(first) : NULL;
    add_part(line, who);
    add_part(line, view->result->device.host);
    add_part(line, first ? first->arch : "");
    add_part(line, end ? end : "");
    add_part(line, is_link_lost ? _("link lost") : view->is_live ? _("live") : "");
    return g_string_free(line, FALSE);
}

static void show_header(MvWindow *self, const MvView *view)
{
    MvFeedState state = self->feed ? mv_feed_get_state(self->feed) : MV_FEED_ENDED;
    const char *name = self->feed ? mv_feed_get_name(self->feed) : self->file_name;
    g_autofree char *title = mv_make_printable(name ? name : _("Memview"));
    g_autofree char *subtitle = view ? describe_view(view, state == MV_FEED_LINK_LOST) : NULL;
    gtk_header_bar_set_title(self->header, title);
    gtk_header_bar_set_subtitle(self->header, subtitle);

    gboolean can_stop =
        (state == MV_FEED_RECORDING || state == MV_FEED_LINK_LOST) && mv_feed_is_device(self->feed);
    gtk_widget_set_visible(self->device_buttons, can_stop);
    enable(self, "stop", can_stop);
    enable(self, "mark", can_stop && state == MV_FEED_RECORDING);
    enable(self, "find-leaks", can_stop && state == MV_FEED_RECORDING);
    enable(self, "save", view != NULL);
    enable(self, "clear-range", view && mv_query_has_range(&view->request.query));
}

static void show_status(MvWindow *self, MvStatus status, const char *detail)
{
    show_header(self, NULL);
    gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->status_page));
    mv_status_page_show(self->status_page, status, detail,
                        self->session ? mv_session_get_progress(self->session) : 0);
}

static void refresh(MvWindow *self)
{
    MvFeedState state = self->feed ? mv_feed_get_state(self->feed) : MV_FEED_ENDED;
    const char *problem = self->feed ? mv_feed_get_problem(self->feed) : NULL;
    if (state == MV_FEED_CONNECTING) {
        show_status(self, MV_STATUS_CONNECTING, mv_feed_get_name(self->feed));
    } else if (state == MV_FEED_NEEDS_KEY) {
        show_status(self, MV_STATUS_NEEDS_KEY, problem);
    } else if (state == MV_FEED_FAILED) {
        show_status(self, mv_feed_is_device(self->feed) ? MV_STATUS_UNREACHABLE : MV_STATUS_FAILED,
                    problem);
    } else if (mv_session_get_error(self->session)) {
        show_status(self, MV_STATUS_FAILED, mv_session_get_error(self->session));
    } else if (!mv_session_get_view(self->session)) {
        show_status(self, MV_STATUS_LOADING, self->file_name ? self->file_name : "");
    } else {
        show_header(self, mv_session_get_view(self->session));
        mv_capture_page_show(self->capture_page, self->session, problem);
        gtk_stack_set_visible_child(self->content, GTK_WIDGET(self->capture_page));
    }
}

static void drop_capture(MvWindow *self)
{
    if (self->session)
        mv_session_close(self->session);
    if (self->feed) {
        g_signal_handlers_disconnect_by_data(self->feed, self);
        mv_feed_close(self->feed);
    }
    g_clear_object(&self->session);
    g_clear_object(&self->feed);
    g_clear_pointer(&self->file_name, g_free);
}

void mv_window_reset(MvWindow *self, const GError *error)
{
    drop_capture(self);
    mv_capture_page_show(self->capture_page, NULL, NULL);
    show_status(self, error ? MV_STATUS_FAILED : MV_STATUS_NOTHING_OPEN,
                error ? error->message
                      : _("Start a program on the device with LD_PRELOAD=libmemtrace.so and "
                          "connect to it, or open a capture."));
}

static void start_session(MvWindow *self, MvCapture *capture)
{
    MvViewRequest request = { self->next_query, self->feed ? MV_METRIC_LIVE : MV_METRIC_PEAK,
                              MV_TREE_TOP_DOWN };
    self->next_query = MV_QUERY_EVERYTHING;
    self->next_query.suppressions = request.query.suppressions;
    g_action_group_change_action_state(G_ACTION_GROUP(self), "direction",
                                       g_variant_new_string("top-down"));
    self->session =
        mv_session_new(capture, &self->startup->symbol_paths, &request, self->feed != NULL);
    g_signal_connect_swapped(self->session, "changed", G_CALLBACK(refresh), self);
}

void mv_window_show_capture(MvWindow *self, MvCapture *capture)
{
    mv_window_reset(self, NULL);
    self->file_name = g_path_get_basename(capture->path);
    start_session(self, capture);
    refresh(self);
}

static void on_feed_changed(MvWindow *self)
{
    MvFeedState state = mv_feed_get_state(self->feed);
    if (state >= MV_FEED_RECORDING && !self->session)
        start_session(self, mv_feed_get_capture(self->feed));
    if (self->session && (state == MV_FEED_ENDED || state == MV_FEED_FAILED))
        mv_session_end_feed(self->session);
    refresh(self);
}

void mv_window_show_feed(MvWindow *self, MvFeed *feed)
{
    mv_window_reset(self, NULL);
    self->feed = g_object_ref(feed);
    if (mv_feed_is_device(feed)) {
        g_free(self->last_address);
        self->last_address = g_strdup(mv_feed_get_name(feed));
    }
    g_signal_connect_swapped(feed, "changed", G_CALLBACK(on_feed_changed), self);
    on_feed_changed(self);
}

MvWindow *mv_window_new(GtkApplication *application, const MvStartup *startup)
{
    MvWindow *self = g_object_new(mv_window_get_type(), "application", application, NULL);
    self->startup = startup;
    self->next_query = startup->query;
    mv_window_reset(self, NULL);
    return self;
}

static void mv_window_dispose(GObject *object)
{
    drop_capture(MV_WINDOW(object));
    g_clear_pointer(&MV_WINDOW(object)->last_address, g_free);
    G_OBJECT_CLASS(mv_window_parent_class)->dispose(object);
}

static void mv_window_class_init(MvWindowClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = mv_window_dispose;
    g_type_ensure(mv_capture_page_get_type());
    g_type_ensure(mv_status_page_get_type());
    gtk_widget_class_set_template_from_resource(widget, "/memview/window.ui");
    gtk_widget_class_bind_template_child(widget, MvWindow, header);
    gtk_widget_class_bind_template_child(widget, MvWindow, device_buttons);
    gtk_widget_class_bind_template_child(widget, MvWindow, content);
    gtk_widget_class_bind_template_child(widget, MvWindow, status_page);
    gtk_widget_class_bind_template_child(widget, MvWindow, capture_page);
}

static void mv_window_init(MvWindow *self)
{
    mv_window_add_actions(self);
    gtk_widget_init_template(GTK_WIDGET(self));
}
