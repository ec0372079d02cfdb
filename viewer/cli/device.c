#include "viewer/cli/device.h"

#include "viewer/base/files.h"
#include "viewer/cli/commands.h"

#include <glib-unix.h>
#include <glib/gi18n.h>

enum { PROGRESS_MS = 500, QUIET_TICKS = 4, LIST_POLL_US = 5000 };

typedef struct {
    MvLink *link;
    int fd;
    const char *path;
    GError *error;
    GMainLoop *loop;
    GCancellable *stop; /* Of the task. */
    gboolean is_finishing;
    gboolean was_interrupted;
    guint fetch_ticks;
    gboolean shows_progress;

    MvCapture *capture;
    MvWatcher watcher;
    guint interval_ms;
    MvSnapshotTask task;
    GError *task_error;
    gpointer data;
} Run;

MvLink *mv_device_connect(const MvOptions *options, GError **error)
{
    g_autoptr(MvLink) link = mv_link_new(options->connect, error);
    if (!link || !mv_connect(link, options, error))
        return NULL;
    MvSymbolPaths paths = mv_options_symbol_paths(options);
    mv_link_fetch_modules(link, &paths);
    return g_steal_pointer(&link);
}

static void on_link_changed(const char *problem, G_GNUC_UNUSED gpointer data)
{
    mv_print_message(problem ? problem : _("The link is back"));
}

static gboolean quit_loop(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static gpointer run_link(gpointer data)
{
    Run *self = data;
    mv_link_record(self->link, self->fd, self->path, on_link_changed, NULL, &self->error);
    g_cancellable_cancel(self->stop);
    g_idle_add(quit_loop, self->loop);
    return NULL;
}

static gpointer run_task(gpointer data)
{
    Run *self = data;
    while (!mv_link_knows_snapshots(self->link) && !g_cancellable_is_cancelled(self->stop))
        g_usleep(LIST_POLL_US);
    g_autoptr(GPtrArray) snapshots = mv_link_list_snapshots(self->link);
    if (mv_link_knows_snapshots(self->link))
        self->task(self->link, snapshots, self->stop, self->data, &self->task_error);
    else
        mv_usage_error(&self->task_error, _("%s did not list its snapshots"),
                       mv_link_address(self->link)->name);
    mv_link_finish(self->link);
    return NULL;
}

static gboolean finish(gpointer data)
{
    Run *self = data;
    self->is_finishing = TRUE;
    mv_link_finish(self->link);
    return G_SOURCE_REMOVE;
}

/* Each further signal gives up more: first the recording, then the modules, and then the final
 * totals. */
static gboolean on_signal(gpointer data)
{
    Run *self = data;
    g_autofree char *fetch = mv_link_describe_fetch(self->link);
    g_cancellable_cancel(self->stop);
    if (self->task || (self->is_finishing && fetch))
        mv_link_stop_fetching(self->link);
    if (self->was_interrupted && !fetch)
        mv_link_cancel(self->link);
    self->was_interrupted = TRUE;
    finish(self);
    return G_SOURCE_CONTINUE;
}

static void erase_progress(Run *self)
{
    if (self->shows_progress)
        fputs("\r\033[K", stderr);
    self->shows_progress = FALSE;
}

/* Fetching is shown only while the user is waiting for it. */
static gboolean show_progress(gpointer data)
{
    Run *self = data;
    g_autofree char *fetch = mv_link_describe_fetch(self->link);
    erase_progress(self);
    if (!fetch || !(self->is_finishing || self->task) || ++self->fetch_ticks < QUIET_TICKS)
        return G_SOURCE_CONTINUE;
    if (self->fetch_ticks == QUIET_TICKS)
        mv_print_message(_("Files are still coming from the device; Ctrl-C skips them"));
    self->shows_progress = isatty(STDERR_FILENO);
    if (self->shows_progress)
        fputs(fetch, stderr);
    return G_SOURCE_CONTINUE;
}

static gboolean watch(gpointer data)
{
    Run *self = data;
    if (self->is_finishing)
        return G_SOURCE_CONTINUE;
    if (mv_capture_update(self->capture, G_MAXINT64, NULL) == MV_UPDATE_FAILED ||
        !self->watcher(self->capture, self->data))
        finish(self);
    return G_SOURCE_CONTINUE;
}

static gboolean run(Run *self, guint64 duration_ms, GError **error)
{
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    g_autoptr(GCancellable) stop = g_cancellable_new();
    self->loop = loop;
    self->stop = stop;
    g_unix_signal_add(SIGINT, on_signal, self);
    g_unix_signal_add(SIGTERM, on_signal, self);
    g_timeout_add(PROGRESS_MS, show_progress, self);
    if (self->watcher)
        g_timeout_add(self->interval_ms, watch, self);
    if (duration_ms > G_MAXINT)
        g_timeout_add_seconds(duration_ms / 1000, finish, self);
    else if (duration_ms)
        g_timeout_add(duration_ms, finish, self);

    GThread *link_thread = g_thread_new("link", run_link, self);
    GThread *task_thread = self->task ? g_thread_new("task", run_task, self) : NULL;
    g_main_loop_run(loop);
    g_thread_join(link_thread);
    if (task_thread)
        g_thread_join(task_thread);
    while (g_source_remove_by_user_data(self))
        continue;
    erase_progress(self);
    if (self->task) {
        g_clear_error(&self->error);
        self->error = self->task_error;
    }
    if (self->error)
        g_propagate_error(error, self->error);
    return !self->error;
}

gboolean mv_device_record(MvLink *link, const MvOptions *options, int fd, const char *path,
                          GError **error)
{
    return run(&(Run){ .link = link, .fd = fd, .path = path }, options->duration_ms, error);
}

gboolean mv_device_watch(MvLink *link, const MvOptions *options, MvCapture **out, guint interval_ms,
                         MvWatcher watcher, gpointer data, GError **error)
{
    int fd = mv_create_scratch_file(NULL, error);
    *out = fd < 0 ? NULL : mv_capture_new(fd, mv_link_address(link)->name);
    if (!*out)
        return FALSE;
    Run self = { link,
                 fd,
                 _("the temporary recording"),
                 .capture = *out,
                 .watcher = watcher,
                 .interval_ms = interval_ms,
                 .data = data };
    gboolean is_done = run(&self, options->duration_ms, error);
    return mv_capture_update(*out, G_MAXINT64, is_done ? error : NULL) != MV_UPDATE_FAILED &&
           is_done;
}

gboolean mv_device_run_task(MvLink *link, MvSnapshotTask task, gpointer data, GError **error)
{
    return run(&(Run){ .link = link, .fd = -1, .task = task, .data = data }, 0, error);
}

gboolean mv_device_visit(const MvOptions *options, MvSnapshotTask task, gpointer data,
                         GError **error)
{
    g_autoptr(MvLink) link = mv_device_connect(options, error);
    return link && mv_device_run_task(link, task, data, error);
}
