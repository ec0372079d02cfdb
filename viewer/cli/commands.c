/* What several commands share. */
#include "viewer/cli/commands.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"
#include "viewer/base/progress.h"
#include "viewer/base/text.h"
#include "viewer/input/open.h"

#include <glib/gi18n.h>
#include <unistd.h>

void mv_print_message(const char *message)
{
    g_autofree char *line = mv_make_printable(message);
    fprintf(stderr, "memview: %s\n", line);
}

void mv_print_messages(GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        mv_print_message(lines->pdata[i]);
    g_ptr_array_unref(lines);
}

void mv_print_problems_of(const MvResult *result)
{
    g_autoptr(GPtrArray) lines = mv_describe_problems(result, FALSE);
    g_ptr_array_extend_and_steal(lines, mv_resolver_list_warnings(result->query.resolver));
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_strconcat(result->capture->path, ": ", lines->pdata[i], NULL);
        mv_print_message(line);
    }
}

gboolean mv_require_metric(const MvResult *result, MvMetric metric, GError **error)
{
    const char *lack = mv_describe_missing_metric(result, metric);
    return !lack || mv_usage_error(error, "%s: %s", result->capture->path, lack);
}

MvResult *mv_query_path(const MvOptions *options, const MvQuery *asked, const char *path,
                        GError **error)
{
    g_autoptr(MvCapture) capture = mv_capture_open(path, error);
    if (!capture || !mv_query_check(asked, capture, error))
        return NULL;
    MvSymbolPaths paths = mv_options_symbol_paths(options);
    g_autoptr(MvResolver) resolver = mv_resolver_new(capture, &paths);
    MvQuery query = *asked;
    query.resolver = resolver;
    MV_PROGRESS_SCOPE(_("Analysing %s"), path);
    return mv_query_run(&query, capture, NULL, error);
}

MvResult *mv_query_file(const MvOptions *options, const char *path, guint stack_metrics,
                        GError **error)
{
    MvQuery query = options->query;
    query.stack_metrics = stack_metrics;
    return mv_query_path(options, &query, path, error);
}

MvResult *mv_query_operand(const MvOptions *options, char **operands, guint stack_metrics,
                           GError **error)
{
    if (g_strv_length(operands) == 1)
        return mv_query_file(options, operands[0], stack_metrics, error);
    mv_usage_error(error, _("Name one capture file"));
    return NULL;
}

void mv_finish_output(FILE *out, const char *path, GError **error)
{
    gboolean is_written = fflush(out) == 0 && !ferror(out);
    if (out != stdout && out != stderr && fclose(out) != 0)
        is_written = FALSE;
    if (!is_written)
        mv_set_file_error(error, _("Could not write “%s”: %s"), path ? path : "/dev/stdout");
}

gboolean mv_connect(MvLink *link, const MvOptions *options, GError **error)
{
    const char *key = mv_options_key(options);
    if (mv_link_connect(link, key, error))
        return TRUE;
    const char *bare_device = mv_link_needs_deploying(link, *error);
    if (bare_device) {
        g_autoptr(GError) failure = g_steal_pointer(error);
        return mv_usage_error(error,
                              _("%s. “memview attach” puts it there by itself. To do only that, "
                                "run: memview deploy %s"),
                              failure->message, bare_device);
    }
    if (key || !g_error_matches(*error, MV_LINK_ERROR, MV_LINK_ERROR_KEY))
        return FALSE;
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)) {
        g_autofree char *prompt = g_strdup_printf(_("Key for %s: "), mv_link_address(link)->name);
        g_autofree char *typed = g_strdup(getpass(prompt));
        if (typed && *g_strstrip(typed)) {
            g_clear_error(error);
            return mv_link_connect(link, typed, error);
        }
    }
    g_autoptr(GError) refusal = g_steal_pointer(error);
    return mv_usage_error(error,
                          _("%s. Give the key that memtraced printed, with --key or "
                            "MEMTRACE_KEY"),
                          refusal->message);
}
