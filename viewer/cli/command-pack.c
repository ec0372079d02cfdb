#include "viewer/cli/commands.h"
#include "viewer/cli/input-commands.h"
#include "viewer/export/pack.h"
#include "viewer/input/open.h"

#include <glib/gi18n.h>

static int run(const MvOptions *options, char **operands, GError **error)
{
    if (!options->output || g_strv_length(operands) != 1)
        return mv_usage_error(error, _("Usage: memview pack -o OUT FILE"));
    if (options->query.pid || mv_query_has_range(&options->query))
        return mv_usage_error(error, _("A pack holds the whole capture: it takes no --pid, --from "
                                       "or --to"));
    g_autoptr(MvCapture) capture = mv_capture_open(operands[0], error);
    if (!capture)
        return MV_EXIT_BAD_INPUT;
    MvSymbolPaths paths = mv_options_symbol_paths(options);
    g_autoptr(MvResolver) resolver = mv_resolver_new(capture, &paths);
    if (mv_pack(capture, resolver, options->output, error))
        mv_print_messages(mv_resolver_list_warnings(resolver));
    return 0;
}

const MvCommand mv_pack_command = {
    .name = "pack",
    .usage = N_("-o OUT FILE"),
    .summary = N_("Copy a capture with its names inside, so that it opens anywhere"),
    .options = MV_OPTIONS_OUTPUT,
    .run = run,
};
