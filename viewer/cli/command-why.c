#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/frames/frame-names.h"
#include "viewer/cli/commands.h"
#include "viewer/report/why.h"

#include <glib/gi18n.h>

enum { MAX_FUNCTIONS = 10 };

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (g_strv_length(operands) != 2)
        return mv_usage_error(error, _("Usage: memview why FUNCTION FILE"));
    g_autoptr(MvResult) result = mv_query_file(options, operands[1], 0, error);
    if (!result)
        return MV_EXIT_BAD_INPUT;
    if (!mv_require_metric(result, MV_METRIC_RETAINED, error)) {
        mv_print_messages(mv_describe_problems(result, FALSE));
        return MV_EXIT_BAD_INPUT;
    }
    g_autoptr(GArray) functions =
        mv_list_function_holders(result, operands[0], mv_function_matches, MAX_FUNCTIONS + 1);
    if (functions->len > MAX_FUNCTIONS) {
        g_array_set_size(functions, MAX_FUNCTIONS);
        mv_print_message(_("Lighter functions match too; a closer pattern or --pid shows them"));
    }
    if (functions->len)
        (options->json ? mv_write_why_json : mv_write_why)(functions, stdout);
    mv_finish_output(stdout, NULL, error);
    mv_print_messages(mv_describe_problems(result, FALSE));
    mv_print_messages(mv_resolver_list_warnings(result->query.resolver));
    if (!functions->len && !*error)
        mv_usage_error(error,
                       _("The latest scan has no blocks from “%s”; “memview report --metric "
                         "retained” lists the functions that it has"),
                       operands[0]);
    return 0;
}

const MvCommand mv_why_command = {
    "why",
    N_("FUNCTION FILE"),
    N_("Show who holds the blocks that a function allocated"),
    MV_OPTIONS_FILTERS | MV_OPTIONS_JSON,
    run,
    NULL,
};
