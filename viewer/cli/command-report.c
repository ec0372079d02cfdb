/* The commands that read a capture and write text: report and export. */
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/query/run.h"
#include "viewer/base/files.h"
#include "viewer/cli/commands.h"
#include "viewer/export/formats.h"

#include "viewer/analysis/findings/finding.h"
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

static void clear_export(MvWriteOptions *what)
{
    g_clear_pointer(&what->result, mv_result_unref);
    g_clear_pointer(&what->baseline, mv_result_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MvWriteOptions, clear_export)

static MvResult *query_baseline(const MvOptions *options, const MvResult *result, GError **error)
{
    const MvQueryOptions *asked = &options->asked;
    MvQuery query = result->query;
    if (asked->has_baseline_range) {
        query.from_tick = asked->baseline_range.from;
        query.to_tick = asked->baseline_range.to;
    }
    if (asked->baseline_pid || asked->baseline_path)
        query.pid = asked->baseline_pid;
    if (asked->baseline_path)
        return mv_query_path(options, &query, asked->baseline_path, error);
    return mv_query_check(&query, result->capture, error)
               ? mv_query_run(&query, result->capture, NULL, error)
               : NULL;
}

static gboolean prepare(const MvOptions *options, char **operands, guint stack_metrics,
                        MvWriteOptions *what, GError **error)
{
    what->metric = options->metric;
    what->result = mv_query_operand(options, operands, stack_metrics, error);
    if (!what->result || !options->asked.has_baseline)
        return what->result != NULL;
    what->baseline = query_baseline(options, what->result, error);
    return what->baseline && mv_require_metric(what->result, what->metric, error) &&
           mv_require_metric(what->baseline, what->metric, error);
}

int mv_command_report(const MvOptions *options, char **operands, GError **error)
{
    const MvQueryOptions *asked = &options->asked;
    g_auto(MvWriteOptions) what = {
        .is_full = options->is_full,
        .has_table =
            options->has_metric || asked->has_grouping || asked->has_baseline || asked->has_instant,
        .grouping = asked->grouping,
        .limit = mv_options_row_limit(options),
    };
    guint stack_metrics = options->json ? MV_FINDING_STACK_METRICS : MV_REPORT_STACK_METRICS;
    if (what.has_table)
        stack_metrics = 1U << options->metric | 1U << MV_METRIC_CPU |
                        (options->json ? MV_FINDING_STACK_METRICS : 0);
    if (!prepare(options, operands, stack_metrics, &what, error))
        return MV_EXIT_BAD_INPUT;
    if (options->json)
        mv_write_json_report(&what, stdout);
    else
        mv_write_text_report(&what, stdout);
    mv_finish_output(stdout, NULL, error);
    if (what.baseline)
        mv_print_problems_of(what.baseline);
    return 0;
}

static gboolean is_read_from(const char *path, const MvResult *result)
{
    struct stat input, output;
    return result && stat(path, &output) == 0 &&
           fstat(mv_chunk_reader_fd(result->capture->reader), &input) == 0 &&
           input.st_dev == output.st_dev && input.st_ino == output.st_ino;
}

static FILE *open_output(const char *path, const MvWriteOptions *what, GError **error)
{
    if (!path || g_str_equal(path, "-"))
        return stdout;
    if (is_read_from(path, what->result) || is_read_from(path, what->baseline)) {
        mv_usage_error(error, _("The output “%s” is the capture itself"), path);
        return NULL;
    }
    FILE *out = fopen(path, "we");
    if (!out)
        mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    return out;
}

static const MvFormat *choose_format(const MvOptions *options, GError **error)
{
    const char *path = options->output;
    const MvFormat *format = mv_format_find(options->format, path, error);
    if (!format || !mv_format_check(format, &options->query, options->metric,
                                    options->asked.has_baseline, error))
        return NULL;
    if ((format->traits & MV_FORMAT_IS_BINARY) && !path && isatty(STDOUT_FILENO)) {
        mv_usage_error(error, _("This format is not text; name a file with -o"));
        return NULL;
    }
    return format;
}

int mv_command_export(const MvOptions *options, char **operands, GError **error)
{
    const MvFormat *format = choose_format(options, error);
    g_auto(MvWriteOptions) what = { .picture_width = options->picture_width };
    if (!format || !prepare(options, operands, 1U << options->metric, &what, error))
        return MV_EXIT_BAD_INPUT;
    FILE *out = open_output(options->output, &what, error);
    if (!out)
        return MV_EXIT_BAD_INPUT;
    gboolean is_written = format->write(&what, out, error);
    mv_finish_output(out, options->output, is_written ? error : NULL);
    if (*error)
        return MV_EXIT_BAD_INPUT;
    const char *lack = mv_describe_missing_metric(what.result, options->metric);
    if (lack)
        mv_print_message(lack);
    mv_print_messages(mv_describe_problems(what.result, FALSE));
    mv_print_messages(mv_resolver_list_warnings(what.result->query.resolver));
    if (what.baseline)
        mv_print_problems_of(what.baseline);
    return 0;
}
