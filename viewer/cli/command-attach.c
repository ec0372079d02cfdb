/* The commands for a process that is already running on a device: inspect, attach and detach. */
#include "viewer/base/files.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/link/deploy.h"
#include "viewer/link/process-requests.h"

#include <glib/gi18n.h>
#include <unistd.h>

enum { REPORT_OPTIONS = MV_OPTIONS_JSON | MV_OPTIONS_FULL | MV_OPTIONS_ROWS };

typedef struct {
    const MvOptions *options;
    const char *word;
    MvOutcome outcome;
    char *refusal; /* Why it was inspected rather than attached to. */
} Job;

static void job_clear(Job *job)
{
    mv_outcome_clear(&job->outcome);
    g_free(job->refusal);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

G_GNUC_PRINTF(1, 2) static void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mv_print_message(message);
}

/* A kit can fail the selftest and still inspect, so that is only told. */
static gboolean deploy(const char *destination, GError **error)
{
    g_autoptr(MvDeployment) deployment =
        mv_deploy(&(MvDeployRequest){ .destination = destination }, NULL, error);
    if (deployment && deployment->has_passed)
        mv_print_message(deployment->summary);
    else if (deployment)
        fputs(deployment->report, stderr);
    return deployment != NULL;
}

/* With no collector running, the memtraced of 0.1.0 starts none, and says this. */
static gboolean is_from_idle_old_kit(const GError *failure)
{
    return strstr(failure->message,
                  "memtrace: no collector is running, and there is no snapshot") != NULL;
}

/* Returns a link that has connected, or else NULL with no error if the device needs the kit. An old
 * collector that has processes is left alone: its history could not be reached past a new kit. */
static MvLink *try_over_ssh(MvLink *given, GError **error)
{
    g_autoptr(MvLink) link = given;
    const char *destination = mv_link_ssh_destination(link);
    g_autoptr(GError) failure = NULL;
    gboolean is_connected = mv_link_connect(link, NULL, &failure);
    if (is_connected && mv_link_check_process_requests(link, &failure))
        return g_steal_pointer(&link);
    if (is_connected ? !mv_link_has_processes(link) : is_from_idle_old_kit(failure))
        say(_("%s has an older memtrace, which traces nothing; deploying this one"), destination);
    else if (mv_link_needs_deploying(link, failure))
        say(_("%s has no memtrace; deploying it"), destination);
    else
        g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

static MvLink *connect_to_collector(const MvOptions *options, GError **error)
{
    MvLink *link = mv_device_connect(options, error);
    if (g_error_matches(*error, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED)) {
        g_autoptr(GError) failure = g_steal_pointer(error);
        mv_usage_error(
            error,
            _("%s. If no collector runs there, use --connect ssh://USER@HOST, which needs none"),
            failure->message);
    }
    return link;
}

static MvLink *connect_or_deploy(const MvOptions *options, GError **error)
{
    g_autoptr(MvLink) link = mv_link_new(options->connect, error);
    g_autofree char *destination = link ? g_strdup(mv_link_ssh_destination(link)) : NULL;
    if (!destination)
        return link ? connect_to_collector(options, error) : NULL;
    link = try_over_ssh(g_steal_pointer(&link), error);
    if (!link)
        return !*error && deploy(destination, error) ? mv_device_connect(options, error) : NULL;
    MvSymbolPaths paths = mv_options_symbol_paths(options);
    mv_link_fetch_modules(link, &paths);
    return g_steal_pointer(&link);
}

static void inspect(MvLink *link, G_GNUC_UNUSED const GPtrArray *snapshots,
                    GCancellable *cancellable, gpointer data, GError **error)
{
    Job *job = data;
    if (mv_link_inspect(link, job->word, job->options->output, cancellable, &job->outcome, error) &&
        job->outcome.remark)
        mv_print_message(job->outcome.remark);
}

static void attach(MvLink *link, const GPtrArray *snapshots, GCancellable *cancellable,
                   gpointer data, GError **error)
{
    Job *job = data;
    if (mv_link_attach(link, job->word, cancellable, &job->outcome, error)) {
        if (job->outcome.remark)
            mv_print_message(job->outcome.remark);
    } else if (g_error_matches(*error, MV_LINK_ERROR, MV_LINK_ERROR_REFUSED) && job->outcome.pid) {
        job->refusal = g_strdup((*error)->message);
        g_clear_error(error);
        mv_print_message(job->refusal);
        mv_print_message(_("Inspecting it instead"));
        mv_outcome_clear(&job->outcome);
        inspect(link, snapshots, cancellable, job, error);
    }
}

static void detach(MvLink *link, G_GNUC_UNUSED const GPtrArray *snapshots,
                   GCancellable *cancellable, gpointer data, GError **error)
{
    Job *job = data;
    if (mv_link_detach(link, job->word, cancellable, &job->outcome, error) && job->outcome.remark)
        puts(job->outcome.remark);
}

static gboolean names_process(const MvOptions *options, char **operands)
{
    return options->connect && operands[0] && *operands[0] && !operands[1];
}

static gboolean run_task(Job *job, MvSnapshotTask task, GError **error)
{
    g_autoptr(MvLink) link = connect_or_deploy(job->options, error);
    return link && mv_device_run_task(link, task, job, error);
}

static int report(const MvOptions *options, char *path, GError **error)
{
    return mv_command_report(options, (char *[]){ path, NULL }, error);
}

static int run_inspect(const MvOptions *options, char **operands, GError **error)
{
    if (!names_process(options, operands))
        return mv_usage_error(error, _("Usage: memview inspect --connect HOST PID|NAME [-o FILE]"));
    g_auto(Job) job = { .options = options, .word = operands[0] };
    return run_task(&job, inspect, error) ? report(options, job.outcome.path, error)
                                          : MV_EXIT_BAD_INPUT;
}

/* Records for --duration, or else only as long as a scan takes. */
static void scan_and_report(const MvOptions *options, GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(MvLink) link = mv_device_connect(options, error);
    int fd = link ? mv_create_scratch_file(&path, error) : -1;
    if (fd < 0)
        return;
    mv_link_scan_at_finish(link, options->query.serial);
    if (!options->duration_ms)
        mv_link_finish(link);
    if (mv_device_record(link, options, fd, _("the temporary recording"), error))
        report(options, path, error);
    unlink(path);
    close(fd);
}

/* No process is attached to for a recording that cannot be kept. A pipe is opened only once. */
static gboolean check_output(const char *path, GError **error)
{
    gboolean existed = g_file_test(path, G_FILE_TEST_EXISTS);
    if (existed && !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
        return TRUE;
    int fd = mv_open_recording(path, error);
    if (fd < 0)
        return FALSE;
    if (!existed)
        unlink(path);
    close(fd);
    return TRUE;
}

static int run_attach(const MvOptions *options, char **operands, GError **error)
{
    if (!names_process(options, operands))
        return mv_usage_error(error, _("Usage: memview attach --connect HOST PID|NAME [-o FILE]"));
    if (options->output && !check_output(options->output, error))
        return MV_EXIT_BAD_INPUT;
    g_auto(Job) job = { .options = options, .word = operands[0] };
    if (!run_task(&job, attach, error))
        return MV_EXIT_BAD_INPUT;

    gboolean wants_text = options->duration_ms || options->json || options->is_full;
    gboolean opens_window = !options->output && !wants_text && mv_can_show_window();
    if (job.refusal) {
        if (opens_window)
            mv_show_inspection(options, job.outcome.path, job.refusal, error);
        else
            report(options, job.outcome.path, error);
        return MV_EXIT_BAD_INPUT;
    }
    MvOptions narrowed = *options;
    narrowed.query.serial = job.outcome.serial;
    narrowed.scan = TRUE;
    if (opens_window) {
        mv_command_window(&narrowed, (char *[]){ NULL }, error);
    } else if (options->output) {
        if (!options->duration_ms)
            say(_("Recording to %s until Ctrl-C"), options->output);
        mv_command_record(&narrowed, (char *[]){ NULL }, error);
    } else {
        scan_and_report(&narrowed, error);
    }
    say(_("Process %lu stays traced until it ends, or until “memview detach”"),
        (gulong)job.outcome.pid);
    return 0;
}

static int run_detach(const MvOptions *options, char **operands, GError **error)
{
    if (!names_process(options, operands))
        return mv_usage_error(error, _("Usage: memview detach --connect HOST PID|NAME"));
    g_auto(Job) job = { .options = options, .word = operands[0] };
    if (mv_device_visit(options, detach, &job, error))
        mv_finish_output(stdout, NULL, error);
    return 0;
}

const MvCommand mv_inspect_command = {
    .name = "inspect",
    .usage = N_("--connect HOST PID|NAME"),
    .summary = N_("Print what fills the heap of a running process, and put nothing into it"),
    .options = MV_OPTIONS_CONNECT | MV_OPTIONS_OUTPUT | REPORT_OPTIONS,
    .run = run_inspect,
};

const MvCommand mv_attach_command = {
    .name = "attach",
    .usage = N_("--connect HOST PID|NAME"),
    .summary = N_("Trace a running process from now on, in the window or to a file"),
    .options = MV_OPTIONS_CONNECT | MV_OPTIONS_OUTPUT | MV_OPTIONS_DURATION | REPORT_OPTIONS,
    .run = run_attach,
};

const MvCommand mv_detach_command = {
    .name = "detach",
    .usage = N_("--connect HOST PID|NAME"),
    .summary = N_("Stop tracing a process that was attached to; it runs on"),
    .options = MV_OPTIONS_CONNECT,
    .run = run_detach,
};
