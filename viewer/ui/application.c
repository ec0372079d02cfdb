#include "viewer/ui/window.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <stdio.h>

typedef struct {
    const MvStartup *startup;
    MvCapture *capture;
    MvFeed *feed;
} Opening;

static void on_activate(GtkApplication *application, const Opening *opening)
{
    static const char *const shortcuts[][2] = {
        { "win.open", "<Control>o" }, { "win.connect", "<Control>n" },
        { "win.save", "<Control>s" }, { "win.clear-range", "Escape" },
        { "win.mark", "<Control>m" }, { "win.find-leaks", "<Control>l" },
        { "win.quit", "<Control>q" },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        gtk_application_set_accels_for_action(application, shortcuts[i][0],
                                              (const char *[]){ shortcuts[i][1], NULL });
    }
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, "/memview/style.css");
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(), GTK_STYLE_PROVIDER(style),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);

    MvWindow *window = mv_window_new(application, opening->startup);
    if (opening->capture)
        mv_window_show_capture(window, opening->capture);
    else if (opening->feed)
        mv_window_show_feed(window, opening->feed);
    gtk_widget_show(GTK_WIDGET(window));
}

static gboolean on_signal(gpointer application)
{
    GtkWindow *window = gtk_application_get_active_window(application);
    if (window)
        gtk_window_close(window);
    return G_SOURCE_CONTINUE;
}

static void run_window(Opening *opening)
{
    g_set_application_name(_("Memview"));
    g_autoptr(GtkApplication) application = gtk_application_new(NULL, G_APPLICATION_NON_UNIQUE);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), opening);
    /* A program's temporary capture has a name, which closing the window removes. */
    gboolean has_command = opening->startup->command != NULL;
    guint interrupt = has_command ? g_unix_signal_add(SIGINT, on_signal, application) : 0;
    guint terminate = has_command ? g_unix_signal_add(SIGTERM, on_signal, application) : 0;
    g_application_run(G_APPLICATION(application), 0, NULL);
    g_clear_handle_id(&interrupt, g_source_remove);
    g_clear_handle_id(&terminate, g_source_remove);
}

static MvCapture *open_header(const char *path, GError **error)
{
    g_autoptr(MvCapture) capture = mv_capture_new_for_path(path, error);
    return capture && mv_capture_update(capture, 0, error) ? g_steal_pointer(&capture) : NULL;
}

int mv_application_run(const MvStartup *startup, GError **error)
{
    g_autoptr(MvCapture) capture = startup->path ? open_header(startup->path, error) : NULL;
    if (startup->path && !capture)
        return 0;
    gtk_disable_setlocale();
    if (!gtk_init_check(NULL, NULL)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    _("There is no display for the window; use “memview report”, “memview record” "
                      "or “memview run -o FILE”"));
        return 0;
    }
    g_autoptr(MvFeed) feed = NULL;
    if (startup->address)
        feed = mv_feed_new_for_device(startup->address, startup->key, error);
    else if (startup->command)
        feed = mv_feed_new_for_command(startup->command, error);
    if (*error)
        return 0;

    run_window(&(Opening){ startup, capture, feed });
    if (!startup->command)
        return 0;
    gdk_display_flush(gdk_display_get_default());
    if (mv_feed_command_is_running(feed))
        fprintf(stderr, _("memview: Waiting for %s to end\n"), mv_feed_get_name(feed));
    return mv_feed_wait_for_command(feed);
}
