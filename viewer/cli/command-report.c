/* The commands that read a capture and write text: report and export. */
#include "viewer/analysis/describe.h"
#include "viewer/analysis/text.h"
#include "viewer/capture/files.h"
#include "viewer/cli/commands.h"
#include "viewer/export/export.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

static MvResult *query_file(const MvOptions *options, char **operands, guint stack_metrics,
                            GError **error)
{
    if (g_strv_length(operands) != 1) {
        mv_usage_error(error, _("Name one capture file"));
        return NULL;
    }
    g_autoptr(MvCapture) capture = mv_capture_open(operands[0], error);
    MvQuery query = options->query;
    query.stack_metrics = stack_metrics;
    if (!capture || !mv_query_check(&query, capture, error))
        return NULL;
    return mv_query_run(&query, capture, NULL, error);
}

static int finish_output(FILE *out, const char *path, GError **error)
{
    gboolean is_written = fflush(out) == 0 && !ferror(out);
    if (out != stdout && fclose(out) != 0)
        is_written = FALSE;
    if (!is_written)
        mv_set_file_error(error, _("Could not write “%s”: %s"), path ? path : "/dev/stdout");
    return 0;
}

int mv_command_report(const MvOptions *options, char **operands, GError **error)
{
    g_autoptr(MvResult) result =
        query_file(options, operands, options->json ? 0 : MV_REPORT_STACK_METRICS, error);
    if (!result)
        return MV_EXIT_BAD_INPUT;
    MvSymbolPaths paths = mv_options_symbol_paths(options);
    g_autoptr(MvResolver) resolver = mv_resolver_new(result->capture, &paths);
    if (options->json)
        mv_write_json_report(result, resolver, stdout);
    else
        mv_write_text_report(result, resolver, stdout);
    return finish_output(stdout, NULL, error);
}

static FILE *open_output(const char *path, const MvCapture *capture, GError **error)
{
    struct stat input, output;
    if (!path || g_str_equal(path, "-"))
        return stdout;
    if (stat(path, &output) == 0 && fstat(mv_source_fd(capture->source), &input) == 0 &&
        input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
        mv_usage_error(error, _("The output “%s” is the capture itself"), path);
        return NULL;
    }
    FILE *out = fopen(path, "we");
    if (!out)
        mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    return out;
}

/* Takes `lines`. */
static void print_messages(GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++)
        mv_print_message(lines->pdata[i]);
    g_ptr_array_unref(lines);
}

int mv_command_export(const MvOptions *options, char **operands, GError **error)
{
    if (!options->format)
        return mv_usage_error(error, _("Choose a format with --format; there is folded"));
    if (!g_str_equal(options->format, "folded"))
        return mv_usage_error(error, _("Unknown format “%s”; there is folded"), options->format);
    g_autoptr(MvResult) result = query_file(options, operands, 1U << options->metric, error);
    FILE *out = result ? open_output(options->output, result->capture, error) : NULL;
    if (!out)
        return MV_EXIT_BAD_INPUT;

    MvSymbolPaths paths = mv_options_symbol_paths(options);
    g_autoptr(MvResolver) resolver = mv_resolver_new(result->capture, &paths);
    mv_write_folded(result, options->metric, resolver, out);
    finish_output(out, options->output, error);
    if (!*error) {
        if (options->metric == MV_METRIC_LEAKED && !result->has_scan)
            mv_print_message(mv_describe_no_scan());
        print_messages(mv_describe_problems(result, FALSE));
        print_messages(mv_resolver_list_warnings(resolver));
    }
    return 0;
}
