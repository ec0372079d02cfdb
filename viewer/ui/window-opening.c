/* Opens files for the window, on a thread: a pipe or another tool's capture is first copied. */
#include "viewer/ui/dialogs/dialogs.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/window-private.h"

#include <glib/gi18n.h>

typedef struct {
    char *path;
    char *device;
    gboolean is_baseline;
} Opening;

static void opening_free(gpointer data)
{
    Opening *self = data;
    g_free(self->path);
    g_free(self->device);
    g_free(self);
}

void mv_window_report(MvWindow *self, const char *title, const GError *error)
{
    if (self->session)
        mv_show_error(GTK_WIDGET(self), title, error->message);
    else
        mv_window_reset(self, error);
}

static void show_busy(MvWindow *self, gboolean is_busy)
{
    GdkWindow *window = gtk_widget_get_window(GTK_WIDGET(self));
    g_autoptr(GdkCursor) cursor =
        is_busy ? gdk_cursor_new_from_name(gdk_display_get_default(), "progress") : NULL;
    if (window)
        gdk_window_set_cursor(window, cursor);
}

static void compare_with(MvWindow *self, MvCapture *capture)
{
    g_autofree char *folder = g_path_get_dirname(capture->path);
    MvSymbolPaths paths = mv_window_get_symbol_paths(self);
    MvRequest request = mv_session_get_request(self->session);
    paths.capture_folder = folder;
    request.comparison = MV_COMPARE_CAPTURE;
    mv_worker_set_other_capture(mv_session_get_worker(self->session), capture, &paths);
    mv_session_ask(self->session, &request);
}

static void on_opened(G_GNUC_UNUSED GObject *object, GAsyncResult *task, gpointer window)
{
    g_autoptr(MvWindow) self = window;
    const Opening *opening = g_task_get_task_data(G_TASK(task));
    g_autoptr(GError) error = NULL;
    g_autoptr(MvCapture) capture = g_task_propagate_pointer(G_TASK(task), &error);
    if (!gtk_window_get_application(GTK_WINDOW(self)))
        return;
    show_busy(self, FALSE);
    if (!capture)
        mv_window_report(self, _("Could Not Open the Capture"), error);
    else if (!opening->is_baseline)
        mv_window_show_capture(mv_window_choose_for_opening(self), capture, opening->device);
    else if (self->session)
        compare_with(self, capture);
}

static void open_in_thread(GTask *task, G_GNUC_UNUSED gpointer object, gpointer opening,
                           G_GNUC_UNUSED GCancellable *cancellable)
{
    GError *error = NULL;
    MvCapture *capture = mv_capture_open_header(((const Opening *)opening)->path, &error);
    if (capture)
        g_task_return_pointer(task, capture, (GDestroyNotify)mv_capture_unref);
    else
        g_task_return_error(task, error);
}

static void start_opening(MvWindow *self, const char *path, const char *device,
                          gboolean is_baseline)
{
    Opening *opening = g_new(Opening, 1);
    *opening = (Opening){ g_strdup(path), g_strdup(device), is_baseline };
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_opened, g_object_ref(self));
    g_task_set_task_data(task, opening, opening_free);
    g_task_run_in_thread(task, open_in_thread);
    show_busy(self, TRUE);
}

void mv_window_open_path(MvWindow *self, const char *path, const char *device)
{
    start_opening(self, path, device, FALSE);
}

void mv_window_open_baseline(MvWindow *self, const char *path)
{
    start_opening(self, path, NULL, TRUE);
}
