/* The window's commands for opening, saving and dialogs. */
#include "viewer/export/formats.h"
#include "viewer/link/keys.h"
#include "viewer/ui/dialogs/dialogs.h"
#include "viewer/ui/dialogs/symbols-dialog.h"
#include "viewer/ui/model/output.h"
#include "viewer/ui/view-actions.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/window-private.h"

#include <glib/gi18n.h>

static void open_file(MvWindow *self)
{
    g_autofree char *path =
        mv_ask_for_path(GTK_WINDOW(self), _("Open Capture"), GTK_FILE_CHOOSER_ACTION_OPEN, NULL);
    if (path)
        mv_window_open_path(self, path, NULL);
}

static void open_recent(MvWindow *self, GVariant *path)
{
    mv_window_open_path(self, g_variant_get_bytestring(path), NULL);
}

static void start_feed(MvWindow *self, MvFeed *feed, const GError *error)
{
    if (feed)
        mv_window_show_feed(mv_window_choose_for_opening(self), feed);
    else
        mv_window_report(self, _("Could Not Start Recording"), error);
}

static void connect_with_key(MvWindow *self, const char *address, const char *key)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MvFeed) feed =
        mv_feed_new_for_device(address, key && *key ? key : self->startup->key, &error);
    start_feed(self, feed, error);
}

static void ask_and_connect(MvWindow *self)
{
    g_autofree char *key = NULL;
    g_autofree char *address = mv_ask_for_device(GTK_WINDOW(self), self->last_address, &key);
    if (address)
        connect_with_key(self, address, key);
}

static void connect_to(MvWindow *self, GVariant *address)
{
    connect_with_key(self, g_variant_get_bytestring(address), NULL);
}

static void forget_device(MvWindow *self, GVariant *address)
{
    mv_devices_forget(g_variant_get_bytestring(address));
    mv_settings_set_places(g_variant_get_bytestring(address), NULL);
    if (!self->session)
        mv_window_reset(self, NULL);
}

static void retry(MvWindow *self)
{
    g_autofree char *typed = g_strstrip(g_strdup(mv_status_page_get_key(self->status_page)));
    if (self->last_address)
        connect_with_key(self, self->last_address, typed);
}

static void deploy(MvWindow *self)
{
    g_autoptr(MvWindow) kept = g_object_ref(self);
    g_autofree char *address = g_strdup(self->last_address);
    if (address && mv_run_deployment(GTK_WINDOW(kept), address))
        connect_with_key(self, address, NULL);
}

static void run_program(MvWindow *self)
{
    g_auto(GStrv) command = mv_ask_for_command(GTK_WINDOW(self));
    g_autoptr(GError) error = NULL;
    g_autoptr(MvFeed) feed = command ? mv_feed_new_for_command(command, &error) : NULL;
    if (command)
        start_feed(self, feed, error);
}

static void cancel(MvWindow *self)
{
    mv_window_reset(self, NULL);
}

static void on_written(G_GNUC_UNUSED GObject *worker, GAsyncResult *task, gpointer data)
{
    g_autoptr(GtkApplication) application = data;
    g_autoptr(GError) error = NULL;
    if (!g_task_propagate_boolean(G_TASK(task), &error)) {
        GtkWindow *window = gtk_application_get_active_window(application);
        if (window)
            mv_show_error(GTK_WIDGET(window), _("Could Not Write the File"), error->message);
        else
            g_printerr("memview: %s\n", error->message);
    }
    g_application_release(G_APPLICATION(application));
}

/* With no format it saves the capture. The application stays until the file is written. */
static void write_file(MvWindow *self, const MvFormat *format)
{
    const MvView *view = mv_session_get_view(self->session);
    g_autoptr(GError) error = NULL;
    if (format && !mv_format_check(format, &view->result->query, mv_view_metric(view),
                                   view->baseline != NULL, &error)) {
        mv_window_report(self, _("Could Not Export"), error);
        return;
    }
    g_autoptr(MvSession) session = g_object_ref(self->session);
    g_autoptr(GtkApplication) application =
        g_object_ref(gtk_window_get_application(GTK_WINDOW(self)));
    g_autofree char *name = mv_view_suggest_name(view, format ? format->extension : "memtrace");
    g_autofree char *path =
        mv_ask_for_path(GTK_WINDOW(self), format ? _("Export") : _("Save Capture"),
                        GTK_FILE_CHOOSER_ACTION_SAVE, name);
    if (!path)
        return;
    g_application_hold(G_APPLICATION(application));
    mv_worker_write(mv_session_get_worker(session), format, path, on_written,
                    g_object_ref(application));
}

static void save(MvWindow *self)
{
    write_file(self, NULL);
}

static void export(MvWindow *self, GVariant *name)
{
    for (const MvFormat *format = mv_formats; format->name; format++) {
        if (g_str_equal(format->name, g_variant_get_string(name, NULL)))
            write_file(self, format);
    }
}

static void compare(MvWindow *self)
{
    g_autofree char *path = mv_ask_for_path(GTK_WINDOW(self), _("Choose the Baseline"),
                                            GTK_FILE_CHOOSER_ACTION_OPEN, NULL);
    if (path)
        mv_window_open_baseline(self, path);
}

static void on_places_applied(MvWindow *self, const MvPlaces *places)
{
    if (!self->session)
        return;
    mv_settings_set_places(self->device, places);
    mv_places_clear(&self->places);
    self->places = (MvPlaces){ g_strdup(places->sysroot), g_strdupv(places->debug_dirs),
                               g_strdupv(places->source_maps) };
    MvSymbolPaths paths = mv_window_get_symbol_paths(self);
    MvRequest request = mv_session_get_request(self->session);
    mv_worker_set_symbol_paths(mv_session_get_worker(self->session), &paths);
    mv_session_amend(self->session, &request);
}

static void locate_symbols(MvWindow *self)
{
    GtkWidget *dialog = mv_symbols_dialog_new(GTK_WINDOW(self), self->session, &self->places);
    g_signal_connect_object(dialog, "applied", G_CALLBACK(on_places_applied), self,
                            G_CONNECT_SWAPPED);
    gtk_widget_show(dialog);
}

static void edit_preferences(MvWindow *self)
{
    g_autoptr(MvWindow) kept = g_object_ref(self);
    mv_edit_preferences(GTK_WINDOW(kept));
    if (!self->session)
        return;
    MvRequest old = mv_session_get_request(self->session), request = old;
    mv_request_take_preferences(&request);
    if (!mv_request_counts_the_same(&old, &request))
        mv_session_ask(self->session, &request);
}

static void search(MvWindow *self)
{
    if (mv_window_lists_processes(self, mv_session_get_view(self->session)))
        mv_processes_page_start_search(self->processes_page);
    else
        mv_capture_page_start_search(self->capture_page);
}

static void show_shortcuts(MvWindow *self)
{
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource("/memview/dialogs/shortcuts.ui");
    GtkWindow *shortcuts = GTK_WINDOW(gtk_builder_get_object(builder, "shortcuts"));
    gtk_window_set_transient_for(shortcuts, GTK_WINDOW(self));
    gtk_widget_show_all(GTK_WIDGET(shortcuts));
}

static void show_about(MvWindow *self)
{
    gtk_show_about_dialog(GTK_WINDOW(self), "program-name", _("Memview"), "version",
                          PACKAGE_VERSION, "comments", _("Shows where a program’s memory goes"),
                          "logo-icon-name", "utilities-system-monitor-symbolic", NULL);
}

static void show_menu(MvWindow *self)
{
    gtk_button_clicked(GTK_BUTTON(self->menu_button));
}

static void quit(MvWindow *self)
{
    GtkApplication *application = gtk_window_get_application(GTK_WINDOW(self));
    for (GList *window = gtk_application_get_windows(application); window; window = window->next)
        gtk_window_close(window->data);
}

void mv_window_add_commands(MvWindow *self, const MvWindowCommand *commands, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        const char *parameter = commands[i].parameter;
        g_autoptr(GSimpleAction) action =
            g_simple_action_new(commands[i].name, parameter ? G_VARIANT_TYPE(parameter) : NULL);
        g_signal_connect_swapped(action, "activate", commands[i].run, self);
        g_action_map_add_action(G_ACTION_MAP(self), G_ACTION(action));
    }
}

void mv_window_add_actions(MvWindow *self)
{
    static const MvWindowCommand commands[] = {
        { "open", G_CALLBACK(open_file), NULL },
        { "open-recent", G_CALLBACK(open_recent), "ay" },
        { "connect", G_CALLBACK(ask_and_connect), NULL },
        { "connect-to", G_CALLBACK(connect_to), "ay" },
        { "forget-device", G_CALLBACK(forget_device), "ay" },
        { "retry", G_CALLBACK(retry), NULL },
        { "deploy", G_CALLBACK(deploy), NULL },
        { "run", G_CALLBACK(run_program), NULL },
        { "cancel", G_CALLBACK(cancel), NULL },
        { "save", G_CALLBACK(save), NULL },
        { "export", G_CALLBACK(export), "s" },
        { "compare", G_CALLBACK(compare), NULL },
        { "symbols", G_CALLBACK(locate_symbols), NULL },
        { "preferences", G_CALLBACK(edit_preferences), NULL },
        { "search", G_CALLBACK(search), NULL },
        { "shortcuts", G_CALLBACK(show_shortcuts), NULL },
        { "about", G_CALLBACK(show_about), NULL },
        { "menu", G_CALLBACK(show_menu), NULL },
        { "close", G_CALLBACK(gtk_window_close), NULL },
        { "quit", G_CALLBACK(quit), NULL },
    };
    mv_window_add_commands(self, commands, G_N_ELEMENTS(commands));
    g_autoptr(GAction) side_pane = g_settings_create_action(mv_settings(), "side-pane");
    g_action_map_add_action(G_ACTION_MAP(self), side_pane);
}
