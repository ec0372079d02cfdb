#include "viewer/analysis/describe.h"
#include "viewer/capture/files.h"
#include "viewer/cli/commands.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n.h>

typedef struct {
    MvLink *link;
    const char *path;
    int fd;
    GMainLoop *loop;
    gboolean was_interrupted;
    GError *error;
} Recording;

static void on_link_changed(const char *problem, G_GNUC_UNUSED gpointer data)
{
    mv_print_message(problem ? problem : _("The link is back"));
}

static gboolean quit_loop(gpointer loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_REMOVE;
}

static gpointer record_in_thread(gpointer data)
{
    Recording *self = data;
    mv_link_record(self->link, self->fd, self->path, on_link_changed, NULL, &self->error);
    g_idle_add(quit_loop, self->loop);
    return NULL;
}

static gboolean on_signal(gpointer data)
{
    Recording *self = data;
    if (self->was_interrupted)
        mv_link_cancel(self->link);
    mv_link_finish(self->link);
    self->was_interrupted = TRUE;
    return G_SOURCE_CONTINUE;
}

static gboolean on_time_up(gpointer link)
{
    mv_link_finish(link);
    return G_SOURCE_REMOVE;
}

static void record(Recording *self, guint64 duration_ms)
{
    g_autoptr(GMainLoop) loop = g_main_loop_new(NULL, FALSE);
    self->loop = loop;
    g_unix_signal_add(SIGINT, on_signal, self);
    g_unix_signal_add(SIGTERM, on_signal, self);
    if (duration_ms > G_MAXINT)
        g_timeout_add_seconds(duration_ms / 1000, on_time_up, self->link);
    else if (duration_ms)
        g_timeout_add(duration_ms, on_time_up, self->link);
    GThread *thread = g_thread_new("link", record_in_thread, self);
    g_main_loop_run(loop);
    g_thread_join(thread);
}

static void print_refusals(const char *path)
{
    g_autoptr(MvCapture) capture =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? mv_capture_open(path, NULL) : NULL;
    if (!capture)
        return;
    g_autoptr(MvResult) result = mv_query_run(&MV_QUERY_EVERYTHING, capture, NULL, NULL);
    gboolean has_answer = FALSE;
    for (guint i = 0; result && i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        g_autofree char *refusal = mv_describe_refusal(process);
        if (refusal)
            mv_print_message(refusal);
        has_answer |= refusal || process->leaks.scan;
    }
    if (!has_answer)
        mv_print_message(_("No process was scanned: none was running"));
}

int mv_command_record(const MvOptions *options, char **operands, GError **error)
{
    if (!options->connect || !options->output || *operands)
        return mv_usage_error(error, _("Usage: memview record --connect HOST -o FILE"));
    g_autoptr(MvLink) link = mv_link_new(options->connect, error);
    gboolean existed = g_file_test(options->output, G_FILE_TEST_EXISTS);
    int fd = link ? mv_open_recording(options->output, error) : -1;
    if (fd < 0)
        return MV_EXIT_BAD_INPUT;

    /* An earlier capture is given up only once there is something to put in its place. */
    Recording recording = { link, options->output, .fd = fd };
    if (!mv_connect(link, options, error)) {
        if (!existed)
            unlink(options->output);
    } else if (ftruncate(fd, 0) < 0 && errno != EINVAL) {
        mv_set_file_error(error, _("Could not write “%s”: %s"), options->output);
    } else {
        if (options->scan)
            mv_link_scan_at_finish(link);
        record(&recording, options->duration_ms);
    }
    if (close(fd) < 0 && !*error && !recording.error)
        mv_set_file_error(error, _("Could not write “%s”: %s"), options->output);
    if (recording.error)
        g_propagate_error(error, recording.error);
    if (options->scan && !*error)
        print_refusals(options->output);
    return 0;
}
