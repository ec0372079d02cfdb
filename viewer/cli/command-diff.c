#include "viewer/cli/commands.h"
#include "viewer/report/report.h"

#include <glib/gi18n.h>

static MvResult *query_side(const MvOptions *options, const char *path, GError **error)
{
    g_autoptr(MvResult) result = mv_query_file(options, path, 1U << options->metric, error);
    return result && mv_require_metric(result, options->metric, error) ? g_steal_pointer(&result)
                                                                       : NULL;
}

int mv_command_diff(const MvOptions *options, char **operands, GError **error)
{
    if (g_strv_length(operands) != 2)
        return mv_usage_error(error, _("Name two capture files: the earlier, and the later"));
    g_autoptr(MvResult) before = query_side(options, operands[0], error);
    g_autoptr(MvResult) after = before ? query_side(options, operands[1], error) : NULL;
    if (!after)
        return MV_EXIT_BAD_INPUT;
    MvWriteOptions what = { after, before, .metric = options->metric };
    if (options->json)
        mv_write_json_diff(&what, stdout);
    else
        mv_write_text_diff(&what, stdout);
    mv_finish_output(stdout, NULL, error);
    mv_print_problems_of(before);
    mv_print_problems_of(after);
    return 0;
}
