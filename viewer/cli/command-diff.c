#include "viewer/analysis/describe.h"
#include "viewer/cli/commands.h"
#include "viewer/export/export.h"

#include <glib/gi18n.h>

/* A figure that one side lacks must not look like a change from or to zero. */
static MvResult *query_side(const MvOptions *options, const char *path, GError **error)
{
    g_autoptr(MvResult) result = mv_query_file(options, path, 1U << options->metric, error);
    const char *lack = result ? mv_describe_lack(result, options->metric) : NULL;
    if (lack)
        mv_usage_error(error, "%s: %s", result->capture->path, lack);
    return lack ? NULL : g_steal_pointer(&result);
}

static void print_problems(const MvResult *result)
{
    g_autoptr(GPtrArray) lines = mv_describe_problems(result, FALSE);
    g_ptr_array_extend_and_steal(lines, mv_resolver_list_warnings(result->query.resolver));
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line = g_strconcat(result->capture->path, ": ", lines->pdata[i], NULL);
        mv_print_message(line);
    }
}

int mv_command_diff(const MvOptions *options, char **operands, GError **error)
{
    if (g_strv_length(operands) != 2)
        return mv_usage_error(error, _("Name two capture files: the earlier, and the later"));
    g_autoptr(MvResult) before = query_side(options, operands[0], error);
    g_autoptr(MvResult) after = before ? query_side(options, operands[1], error) : NULL;
    if (!after)
        return MV_EXIT_BAD_INPUT;
    if (options->json)
        mv_write_json_diff(before, after, options->metric, stdout);
    else
        mv_write_text_diff(before, after, options->metric, stdout);
    mv_finish_output(stdout, NULL, error);
    print_problems(before);
    print_problems(after);
    return 0;
}
