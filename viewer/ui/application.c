#include "viewer/ui/model/settings.h"
#include "viewer/ui/model/worker.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/window.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <stdio.h>

typedef struct {
    const MvStartup *startup;
    MvCapture *capture;
    MvFeed *feed;
} Opening;

static gboolean desktop_is_dark;

static void add_shortcuts(GtkApplication *application)
{
    static const char *const shortcuts[][2] = {
        { "win.open", "<Control>o" },
        { "win.connect", "<Control>n" },
        { "win.run", "<Control>r" },
        { "win.save", "<Control>s" },
        { "win.compare", "<Control>d" },
        { "view.set-baseline", "<Control>b" },
        { "win.processes", "<Control>t" },
        { "win.mark", "<Control>m" },
        { "win.find-leaks", "<Control>l" },
        { "win.sample", "<Control>u" },
        { "win.pause", "<Control>p" },
        { "win.search", "<Control>f" },
        { "win.side-pane", "F9" },
        { "win.menu", "F10" },
        { "view.back", "<Alt>Left" },
        { "view.forward", "<Alt>Right" },
        { "win.preferences", "<Control>comma" },
        { "win.shortcuts", "<Control>question" },
        { "win.close", "<Control>w" },
        { "win.quit", "<Control>q" },
    };
    for (gsize i = 0; i < G_N_ELEMENTS(shortcuts); i++) {
        gtk_application_set_accels_for_action(application, shortcuts[i][0],
                                              (const char *[]){ shortcuts[i][1], NULL });
    }
    for (MvPage page = 0; page < MV_PAGES; page++) {
        g_autofree char *action = g_strconcat("view.page::", mv_page_name(page), NULL);
        g_autofree char *key = g_strdup_printf("<Alt>%d", page + 1);
        gtk_application_set_accels_for_action(application, action, (const char *[]){ key, NULL });
    }
}

static void follow_dark_preference(GSettings *settings)
{
    g_object_set(gtk_settings_get_default(), "gtk-application-prefer-dark-theme",
                 desktop_is_dark || g_settings_get_boolean(settings, "dark"), NULL);
}

void mv_application_set_up_style_and_shortcuts(GtkApplication *application)
{
    add_shortcuts(application);
    g_object_get(gtk_settings_get_default(), "gtk-application-prefer-dark-theme", &desktop_is_dark,
                 NULL);
    g_signal_connect(mv_settings(), "changed::dark", G_CALLBACK(follow_dark_preference), NULL);
    follow_dark_preference(mv_settings());
    g_autoptr(GtkCssProvider) style = gtk_css_provider_new();
    gtk_css_provider_load_from_resource(style, "/memview/style.css");
    gtk_style_context_add_provider_for_screen(gdk_screen_get_default(), GTK_STYLE_PROVIDER(style),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void on_activate(GtkApplication *application, const Opening *opening)
{
    mv_application_set_up_style_and_shortcuts(application);
    MvWindow *window = mv_window_new(application, opening->startup);
    if (opening->capture)
        mv_window_show_capture(window, opening->capture, opening->startup->device);
    else if (opening->feed)
        mv_window_show_feed(window, opening->feed);
    gtk_widget_show(GTK_WIDGET(window));
    if (opening->startup->refusal)
        mv_show_error(GTK_WIDGET(window), _("This Is Only an Inspection"),
                      opening->startup->refusal);
}

static gboolean on_signal(gpointer application)
{
    while (gtk_application_get_windows(application))
        gtk_widget_destroy(gtk_application_get_windows(application)->data);
    return G_SOURCE_CONTINUE;
}

static void run_window(Opening *opening)
{
    g_set_application_name(_("Memview"));
    g_autoptr(GtkApplication) application = gtk_application_new(NULL, G_APPLICATION_NON_UNIQUE);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), opening);
    /* A program's temporary capture has a name, which closing the window removes. */
    guint interrupt = g_unix_signal_add(SIGINT, on_signal, application);
    guint terminate = g_unix_signal_add(SIGTERM, on_signal, application);
    g_application_run(G_APPLICATION(application), 0, NULL);
    g_clear_handle_id(&interrupt, g_source_remove);
    g_clear_handle_id(&terminate, g_source_remove);
}

gboolean mv_application_has_display(void)
{
    static gboolean has_tried;
    if (!has_tried)
        gtk_disable_setlocale();
    has_tried = TRUE;
    return gtk_init_check(NULL, NULL);
}

int mv_application_run(const MvStartup *startup, GError **error)
{
    g_autoptr(MvCapture) capture =
        startup->path ? mv_capture_open_header(startup->path, error) : NULL;
    if (startup->path && !capture)
        return 0;
    if (!mv_application_has_display()) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                    _("There is no display for the window; use “memview report”, “memview record” "
                      "or “memview run -o FILE”"));
        return 0;
    }
    if (!mv_settings_load(error))
        return 0;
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
