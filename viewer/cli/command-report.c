/* The commands that read a capture and write text: report and export. */
#include "viewer/analysis/describe.h"
#include "viewer/capture/files.h"
#include "viewer/cli/commands.h"
#include "viewer/export/export.h"

#include <glib/gi18n.h>
#include <sys/stat.h>

int mv_command_report(const MvOptions *options, char **operands, GError **error)
{
    g_autoptr(MvResult) result =
        mv_query_operand(options, operands, options->json ? 0 : MV_REPORT_STACK_METRICS, error);
    if (!result)
        return MV_EXIT_BAD_INPUT;
    MvResolver *resolver = result->query.resolver;
    if (options->json)
        mv_write_json_report(result, resolver, stdout);
    else
        mv_write_text_report(result, resolver, stdout);
    mv_finish_output(stdout, NULL, error);
    return 0;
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

int mv_command_export(const MvOptions *options, char **operands, GError **error)
{
    if (!options->format)
        return mv_usage_error(error, _("Choose a format with --format; there is folded"));
    if (!g_str_equal(options->format, "folded"))
        return mv_usage_error(error, _("Unknown format “%s”; there is folded"), options->format);
    g_autoptr(MvResult) result = mv_query_operand(options, operands, 1U << options->metric, error);
    FILE *out = result ? open_output(options->output, result->capture, error) : NULL;
    if (!out)
        return MV_EXIT_BAD_INPUT;

    MvResolver *resolver = result->query.resolver;
    mv_write_folded(result, options->metric, resolver, out);
    mv_finish_output(out, options->output, error);
    if (!*error) {
        const char *lack = mv_describe_lack(result, options->metric);
        if (lack)
            mv_print_message(lack);
        mv_print_messages(mv_describe_problems(result, FALSE));
        mv_print_messages(mv_resolver_list_warnings(resolver));
    }
    return 0;
}
