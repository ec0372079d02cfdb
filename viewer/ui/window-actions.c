/* The window's commands. */
#include "viewer/ui/dialogs.h"
#include "viewer/ui/window-private.h"

static void open_file(MvWindow *self)
{
    g_autofree char *path = mv_ask_for_capture(GTK_WINDOW(self));
    if (!path)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(MvCapture) capture = mv_capture_new_for_path(path, &error);
    if (capture)
        mv_window_show_capture(self, capture);
    else
        mv_window_reset(self, error);
}

static void connect_to(MvWindow *self, const char *address, const char *key)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MvFeed) feed = mv_feed_new_for_device(address, key, &error);
    if (feed)
        mv_window_show_feed(self, feed);
    else
        mv_window_reset(self, error);
}

static void ask_and_connect(MvWindow *self)
{
    g_autofree char *address = mv_ask_for_address(GTK_WINDOW(self), self->last_address);
    if (address)
        connect_to(self, address, self->startup->key);
}

static void retry(MvWindow *self)
{
    if (!self->last_address)
        return;
    g_autofree char *typed = g_strstrip(g_strdup(mv_status_page_get_key(self->status_page)));
    connect_to(self, self->last_address, *typed ? typed : self->startup->key);
}

static void cancel(MvWindow *self)
{
    mv_window_reset(self, NULL);
}

static void stop(MvWindow *self)
{
    mv_feed_finish(self->feed);
}

static void mark(MvWindow *self)
{
    mv_feed_mark(self->feed);
}

static void find_leaks(MvWindow *self)
{
    MvViewRequest request = *mv_session_get_request(self->session);
    mv_feed_scan(self->feed, request.query.serial);
    request.metric = MV_METRIC_LEAKED;
    request.query.from_tick = 0;
    request.query.to_tick = MV_TICK_END;
    mv_session_set_request(self->session, &request);
}

static void save(MvWindow *self)
{
    mv_save_view(GTK_WINDOW(self), mv_session_get_view(self->session));
}

static void clear_range(MvWindow *self)
{
    MvViewRequest request = *mv_session_get_request(self->session);
    request.query.from_tick = 0;
    request.query.to_tick = MV_TICK_END;
    mv_session_set_request(self->session, &request);
}

static void quit(MvWindow *self)
{
    gtk_window_close(GTK_WINDOW(self));
}

static void change_direction(GSimpleAction *action, GVariant *value, MvWindow *self)
{
    g_simple_action_set_state(action, value);
    if (!self->session)
        return;
    MvViewRequest request = *mv_session_get_request(self->session);
    gboolean is_bottom_up = g_str_equal(g_variant_get_string(value, NULL), "bottom-up");
    request.tree_flags = is_bottom_up ? MV_TREE_BOTTOM_UP : MV_TREE_TOP_DOWN;
    mv_session_set_request(self->session, &request);
}

void mv_window_add_actions(MvWindow *self)
{
    static const struct {
        const char *name;
        void (*run)(MvWindow *self);
    } commands[] = {
        { "open", open_file }, { "connect", ask_and_connect },
        { "retry", retry },    { "cancel", cancel },
        { "stop", stop },      { "save", save },
        { "quit", quit },      { "clear-range", clear_range },
        { "mark", mark },      { "find-leaks", find_leaks },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(GSimpleAction) action = g_simple_action_new(commands[i].name, NULL);
        g_signal_connect_swapped(action, "activate", G_CALLBACK(commands[i].run), self);
        g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
    }
    g_autoptr(GSimpleAction) direction = g_simple_action_new_stateful(
        "direction", G_VARIANT_TYPE_STRING, g_variant_new_string("top-down"));
    g_signal_connect(direction, "change-state", G_CALLBACK(change_direction), self);
    g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(direction));
}
