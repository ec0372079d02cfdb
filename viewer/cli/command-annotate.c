#include "viewer/analysis/describe/describe.h"
#include "viewer/cli/commands.h"
#include "viewer/cli/perf-commands.h"
#include "viewer/report/annotate.h"

#include <glib/gi18n.h>

enum { MAX_FUNCTIONS = 10 };

static gboolean wants_code;

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (g_strv_length(operands) != 2)
        return mv_usage_error(error, _("Usage: memview annotate FUNCTION FILE"));
    MvMetric metric = options->has_metric ? options->metric : MV_METRIC_ALLOCATED;
    g_autoptr(MvResult) result =
        mv_query_file(options, operands[1], 1U << metric | 1U << MV_METRIC_CPU, error);
    if (!result || !mv_require_metric(result, metric, error))
        return MV_EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) functions = mv_annotate(result, metric, operands[0]);
    for (guint i = 0; i < MIN(functions->len, MAX_FUNCTIONS); i++) {
        fputs(i ? "\n" : "", stdout);
        mv_write_annotation(result, metric, functions->pdata[i], wants_code, stdout);
    }
    guint rest = functions->len - MIN(functions->len, MAX_FUNCTIONS);
    if (rest)
        printf(ngettext("\n%u lighter function matches too.\n",
                        "\n%u lighter functions match too.\n", rest),
               rest);
    mv_finish_output(stdout, NULL, error);
    mv_print_messages(mv_describe_problems(result, FALSE));
    mv_print_messages(mv_resolver_list_warnings(result->query.resolver));
    if (!functions->len && !*error) {
        mv_usage_error(
            error,
            _("No function “%s” has a cost here; “memview report --metric %s” lists those that do"),
            operands[0], mv_result_metric_name(result, metric));
    }
    return 0;
}

static const GOptionEntry entries[] = {
    { "disassemble", 'd', MV_OPTION_FLAG, &wants_code,
      N_("Show machine code, even if the source is there"), NULL },
    { 0 },
};

const MvCommand mv_annotate_command = {
    "annotate",
    N_("FUNCTION FILE"),
    N_("Show a function’s source or code, with its bytes and samples"),
    MV_OPTIONS_METRIC | MV_OPTIONS_FILTERS,
    run,
    entries,
};
