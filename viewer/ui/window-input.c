/* What the window does about drops, Escape and the mouse's side buttons, and its remembered size.
 */
#include "viewer/ui/window-private.h"

enum {
    BUTTON_BACK = 8,
    BUTTON_FORWARD = 9,
    LEAST_WIDTH = 640,
    LEAST_HEIGHT = 400,
    HEADER_HEIGHT = 48
};

static void on_drop(MvWindow *self, G_GNUC_UNUSED GdkDragContext *context, G_GNUC_UNUSED int x,
                    G_GNUC_UNUSED int y, GtkSelectionData *data)
{
    g_auto(GStrv) uris = gtk_selection_data_get_uris(data);
    g_autoptr(GFile) file = uris && *uris ? g_file_new_for_uri(*uris) : NULL;
    if (file)
        mv_window_open_path(self, g_file_peek_path(file) ? g_file_peek_path(file) : *uris, NULL);
}

static gboolean activate_view_action(MvWindow *self, const char *name)
{
    GActionGroup *actions = gtk_widget_get_action_group(GTK_WIDGET(self), "view");
    if (actions)
        g_action_group_activate_action(actions, name, NULL);
    return actions != NULL;
}

/* As an accelerator it would be taken from menus and search entries. */
static gboolean on_unused_key(MvWindow *self, GdkEventKey *event)
{
    return event->keyval == GDK_KEY_Escape && activate_view_action(self, "clear");
}

static gboolean on_button_press(MvWindow *self, GdkEventButton *event)
{
    return event->type == GDK_BUTTON_PRESS &&
           (event->button == BUTTON_BACK || event->button == BUTTON_FORWARD) &&
           activate_view_action(self, event->button == BUTTON_BACK ? "back" : "forward");
}

static gboolean on_close(GtkWindow *window)
{
    int width, height;
    gtk_window_get_size(window, &width, &height);
    if (!gtk_window_is_maximized(window))
        g_settings_set(mv_settings(), "window-size", "(ii)", width, height);
    g_settings_set_boolean(mv_settings(), "window-maximized", gtk_window_is_maximized(window));
    return GDK_EVENT_PROPAGATE;
}

static void restore_size(GtkWindow *window)
{
    int width, height;
    GdkMonitor *monitor = gdk_display_get_monitor(gdk_display_get_default(), 0);
    GdkRectangle room = { 0, 0, G_MAXINT16, G_MAXINT16 };
    if (monitor)
        gdk_monitor_get_workarea(monitor, &room);
    g_settings_get(mv_settings(), "window-size", "(ii)", &width, &height);
    gtk_window_set_default_size(window, MAX(MIN(width, room.width), LEAST_WIDTH),
                                MAX(MIN(height, room.height - HEADER_HEIGHT), LEAST_HEIGHT));
    if (g_settings_get_boolean(mv_settings(), "window-maximized"))
        gtk_window_maximize(window);
}

void mv_window_add_behaviour(MvWindow *self)
{
    gtk_drag_dest_set(GTK_WIDGET(self), GTK_DEST_DEFAULT_ALL, NULL, 0, GDK_ACTION_COPY);
    gtk_drag_dest_add_uri_targets(GTK_WIDGET(self));
    g_signal_connect(self, "drag-data-received", G_CALLBACK(on_drop), NULL);
    g_signal_connect_after(self, "key-press-event", G_CALLBACK(on_unused_key), NULL);
    g_signal_connect(self, "button-press-event", G_CALLBACK(on_button_press), NULL);
    g_signal_connect(self, "delete-event", G_CALLBACK(on_close), NULL);
    restore_size(GTK_WINDOW(self));
}
