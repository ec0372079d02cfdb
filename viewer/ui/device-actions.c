/* The window's commands for a device that is being recorded. */
#include "viewer/ui/dialogs/dialogs.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/window-private.h"

#include <glib/gi18n.h>

static MvLink *get_link(MvWindow *self)
{
    return mv_remote_get_link(mv_feed_get_remote(self->feed));
}

static void stop(MvWindow *self)
{
    mv_link_finish(get_link(self));
}

static void mark(MvWindow *self)
{
    mv_link_request_mark(get_link(self), "");
}

gboolean mv_window_lists_processes(MvWindow *self, const MvView *view)
{
    if (!view || !self->feed || !mv_feed_is_device(self->feed) ||
        mv_feed_get_state(self->feed) != MV_FEED_RECORDING)
        return FALSE;
    if (self->list_choice != MV_LIST_IF_NOTHING_IS_TRACED)
        return self->list_choice == MV_LIST_SHOWN;
    return !view->process_tree->len && view->is_in_sync &&
           view->indexed_bytes > MT_STREAM_HEADER_BYTES &&
           mv_link_check_process_requests(get_link(self), NULL);
}

static void choose_list(MvWindow *self, MvListChoice choice)
{
    self->list_choice = choice;
    mv_window_refresh(self);
}

static void toggle_list(MvWindow *self)
{
    gboolean is_shown = mv_window_lists_processes(self, mv_session_get_view(self->session));
    choose_list(self, is_shown ? MV_LIST_HIDDEN : MV_LIST_SHOWN);
}

/* A serial of 0 stands for all processes. */
static void show_overview(MvWindow *self, guint64 serial)
{
    MvRequest request = mv_session_get_request(self->session);
    mv_request_set_range(&request, 0, MV_TICK_END);
    request.query.serial = serial;
    request.query.pid = 0;
    request.query.thread = NULL;
    request.zoom = (MvSpan){ 0 };
    request.page = MV_PAGE_OVERVIEW;
    mv_session_select(self->session, NULL, FALSE);
    mv_session_ask(self->session, &request);
    choose_list(self, MV_LIST_HIDDEN);
}

static void show_snapshots(MvWindow *self)
{
    show_overview(self, 0);
}

static void open_inspection(MvWindow *self, const char *path)
{
    mv_window_open_path(self, path, self->device);
}

void mv_window_connect_processes_page(MvWindow *self)
{
    g_signal_connect_swapped(self->processes_page, "process-chosen", G_CALLBACK(show_overview),
                             self);
    g_signal_connect_swapped(self->processes_page, "inspected", G_CALLBACK(open_inspection), self);
}

static void find_leaks(MvWindow *self)
{
    MvRequest request = mv_session_get_request(self->session);
    mv_link_request_scan(get_link(self), request.query.serial);
    mv_request_set_range(&request, 0, MV_TICK_END);
    if (request.page != MV_PAGE_HEAP && request.page != MV_PAGE_HOLDERS)
        request.page = MV_PAGE_LEAKS;
    mv_session_select(self->session, NULL, FALSE);
    mv_session_ask(self->session, &request);
    choose_list(self, MV_LIST_IF_NOTHING_IS_TRACED);
}

/* The two switches show what the device reports, and so change only once it has. */
static void toggle_pause(MvWindow *self)
{
    const MvView *view = mv_session_get_view(self->session);
    mv_link_request_pause(get_link(self), view->request.query.serial, !mv_view_is_paused(view));
}

static void toggle_sampling(MvWindow *self)
{
    g_autofree char *events = g_strstrip(g_settings_get_string(mv_settings(), "sampled-events"));
    mv_remote_sample(mv_feed_get_remote(self->feed),
                     mv_view_is_sampling(mv_session_get_view(self->session)) ? NULL
                     : *events                                               ? events
                                                                             : "cpu",
                     g_settings_get_int(mv_settings(), "sampling-rate"));
}

void mv_window_show_refusal(MvWindow *self, const char *reason)
{
    mv_show_error(GTK_WIDGET(self), _("The Device Cannot Sample"), reason);
}

static void on_snapshot_fetched(GObject *remote, GAsyncResult *task, gpointer data)
{
    g_autoptr(MvWindow) self = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *path = mv_remote_fetch_snapshot_finish(task, &error);
    if (!self->feed || mv_feed_get_remote(self->feed) != MV_REMOTE(remote))
        return;
    if (path)
        mv_window_open_path(self, path, self->device);
    else
        mv_show_error(GTK_WIDGET(self), _("Could Not Fetch the Snapshot"), error->message);
}

static void open_snapshot(MvWindow *self, GVariant *name)
{
    mv_remote_fetch_snapshot(mv_feed_get_remote(self->feed), g_variant_get_bytestring(name),
                             on_snapshot_fetched, g_object_ref(self));
}

static void set_switch(MvWindow *self, const char *name, gboolean is_on)
{
    g_simple_action_set_state(G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self), name)),
                              g_variant_new_boolean(is_on));
}

void mv_window_update_device_actions(MvWindow *self, const MvView *view)
{
    static const char *const requests[] = { "mark",   "find-leaks",    "pause",
                                            "sample", "open-snapshot", "show-snapshots" };
    MvFeedState state = view && self->feed && mv_feed_get_remote(self->feed)
                            ? mv_feed_get_state(self->feed)
                            : MV_FEED_ENDED;
    gboolean is_linked = state == MV_FEED_RECORDING || state == MV_FEED_LINK_LOST;
    gtk_widget_set_visible(self->device_buttons, is_linked);
    for (gsize i = 0; i < G_N_ELEMENTS(requests); i++)
        mv_window_enable(self, requests[i], state == MV_FEED_RECORDING);
    gboolean is_device = is_linked && mv_feed_is_device(self->feed);
    gtk_widget_set_visible(self->processes_button, is_device);
    mv_window_enable(self, "stop", is_device);
    mv_window_enable(self, "processes", is_device && state == MV_FEED_RECORDING);
    set_switch(self, "processes", mv_window_lists_processes(self, view));
    set_switch(self, "pause", view && mv_view_is_paused(view));
    set_switch(self, "sample", view && mv_view_is_sampling(view));
}

static void add_switch(MvWindow *self, const char *name, GCallback toggle)
{
    g_autoptr(GSimpleAction) action =
        g_simple_action_new_stateful(name, NULL, g_variant_new_boolean(FALSE));
    g_signal_connect_swapped(action, "activate", toggle, self);
    g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
}

void mv_window_add_device_actions(MvWindow *self)
{
    static const MvWindowCommand commands[] = {
        { "stop", G_CALLBACK(stop), NULL },
        { "mark", G_CALLBACK(mark), NULL },
        { "find-leaks", G_CALLBACK(find_leaks), NULL },
        { "show-snapshots", G_CALLBACK(show_snapshots), NULL },
        { "open-snapshot", G_CALLBACK(open_snapshot), "ay" },
    };
    mv_window_add_commands(self, commands, G_N_ELEMENTS(commands));
    add_switch(self, "processes", G_CALLBACK(toggle_list));
    add_switch(self, "pause", G_CALLBACK(toggle_pause));
    add_switch(self, "sample", G_CALLBACK(toggle_sampling));
}
