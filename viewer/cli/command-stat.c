#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/device.h"
#include "viewer/cli/perf-commands.h"
#include "viewer/cli/sampling.h"
#include "viewer/link/launch.h"
#include "viewer/report/events.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#define DEFAULT_EVENTS "task-clock,context-switches,cpu-migrations,page-faults"

enum { SIGNAL_STATUS = 128 };

static void write_counts(const MvOptions *options, const MvResult *result, FILE *out,
                         GError **error)
{
    if (!result->events->len) {
        mv_usage_error(error, _("“%s” has no perf events"), result->capture->path);
        return;
    }
    if (options->json) {
        g_autoptr(JsonObject) report = json_object_new();
        json_object_set_boolean_member(report, "complete", result->is_complete);
        mv_json_set_events(report, result, mv_options_row_limit(options));
        mv_json_write(report, out);
    } else {
        mv_write_events(result, mv_options_row_limit(options), out);
    }
    mv_finish_output(out, NULL, error);
    mv_print_messages(mv_describe_event_problems(result));
}

static int count_on_device(const MvOptions *options, GError **error)
{
    g_autoptr(MvLink) link = mv_link_new(options->connect, error);
    if (!link || !mv_connect(link, options, error))
        return MV_EXIT_BAD_INPUT;
    g_autoptr(MvSampler) sampler =
        mv_sampler_start(link, options, DEFAULT_EVENTS, MT_START_FLAG_COUNT, TRUE);
    if (!options->duration_ms && isatty(STDERR_FILENO))
        mv_print_message(_("Counting until Ctrl-C"));
    g_autoptr(MvCapture) capture = NULL;
    if (!mv_device_watch(link, options, &capture, 0, NULL, NULL, error))
        return MV_EXIT_BAD_INPUT;
    if (mv_sampler_refusal(sampler))
        return mv_usage_error(error, "%s", mv_sampler_refusal(sampler));
    MvQuery query = options->query;
    query.event_ids = mv_sampler_events(sampler);
    g_autoptr(MvResult) result = mv_query_run(&query, capture, NULL, error);
    if (result)
        write_counts(options, result, stdout, error);
    return 0;
}

static GPtrArray *list_arguments(const MvOptions *options, const char *path, char **command,
                                 GError **error)
{
    g_auto(GStrv) plain = mv_launch_arguments(path, command, error);
    if (!plain)
        return NULL;
    const char *events = options->sampling.events ? options->sampling.events : DEFAULT_EVENTS;
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(arguments, g_strdup(plain[0]));
    g_ptr_array_add(arguments, g_strdup(plain[1]));
    g_ptr_array_add(arguments, g_strdup("--count"));
    g_ptr_array_add(arguments, g_strdup("--events"));
    g_ptr_array_add(arguments, g_strdup(events));
    if (options->sampling.target == MT_TARGET_SYSTEM)
        g_ptr_array_add(arguments, g_strdup("--all-cpus"));
    if (options->sampling.target == MT_TARGET_PID) {
        g_ptr_array_add(arguments, g_strdup("--attach"));
        g_ptr_array_add(arguments, g_strdup_printf("%u", (guint)options->sampling.pid));
    }
    for (char **word = plain + 2; *word; word++)
        g_ptr_array_add(arguments, g_strdup(*word));
    g_ptr_array_add(arguments, NULL);
    return arguments;
}

static gboolean has_counted(const MvResult *result)
{
    for (guint i = 0; i < result->events->len; i++) {
        const MvEventResult *event = &g_array_index(result->events, MvEventResult, i);
        if (event->count || *event->info.remark)
            return TRUE;
    }
    return FALSE;
}

/* Unlike SIG_IGN, a handler is not passed on to the program. */
static void outlive_signal(G_GNUC_UNUSED int number)
{
}

/* The counts go to standard error, since the program has standard output. */
static int count_command(const MvOptions *options, char **command, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("memview-XXXXXX", error);
    if (!folder)
        return MV_EXIT_BAD_INPUT;
    g_autofree char *path = g_build_filename(folder, "stat.memtrace", NULL);
    g_autoptr(GPtrArray) arguments = list_arguments(options, path, command, error);
    int status = 0;
    signal(SIGINT, outlive_signal);
    if (arguments && g_spawn_sync(NULL, (char **)arguments->pdata, NULL,
                                  G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                                  NULL, NULL, NULL, NULL, &status, error)) {
        /* If it failed to start the program, memtraced has said why. */
        g_autoptr(MvResult) result = mv_query_file(options, path, 0, status ? NULL : error);
        if (result && (!status || has_counted(result)))
            write_counts(options, result, stderr, error);
    }
    g_unlink(path);
    g_rmdir(folder);
    return WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Some file systems make every file executable. */
static gboolean is_program(const char *word)
{
    g_autofree char *program = g_find_program_in_path(word);
    gboolean is_data =
        g_file_test(word, G_FILE_TEST_IS_REGULAR) && !g_file_test(word, G_FILE_TEST_IS_EXECUTABLE);
    return program && !is_data && !g_str_has_suffix(word, ".memtrace");
}

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (!options->connect == !*operands || (*operands && options->duration_ms))
        return mv_usage_error(error, _("Name a device with --connect and perhaps --duration, a "
                                       "capture, or a command after --"));
    if (options->connect)
        return count_on_device(options, error);
    if (operands[1] || mv_options_ask_for_events(options) || is_program(operands[0]))
        return count_command(options, operands, error);
    g_autoptr(MvResult) result = mv_query_file(options, operands[0], 0, error);
    if (result)
        write_counts(options, result, stdout, error);
    return 0;
}

const MvCommand mv_stat_command = {
    "stat",
    N_("--connect HOST | FILE | -- COMMAND…"),
    N_("Count perf events, on a device, in a capture or for a command"),
    MV_OPTIONS_CONNECT | MV_OPTIONS_DURATION | MV_OPTIONS_EVENTS | MV_OPTIONS_TARGET |
        MV_OPTIONS_JSON | MV_OPTIONS_ROWS,
    .run = run,
};
