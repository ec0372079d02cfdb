/* The commands that can open the window: run, and none at all. */
#include "viewer/base/files.h"
#include "viewer/cli/commands.h"
#include "viewer/link/launch.h"
#include "viewer/ui/application.h"

#include <glib/gi18n.h>
#include <unistd.h>

#ifdef HAVE_GTK
static int show_window(const MvOptions *options, const char *path, char **command, GError **error)
{
    MvStartup startup = {
        .path = path,
        .address = options->connect,
        .key = mv_options_key(options),
        .command = command,
        .symbol_paths = mv_options_symbol_paths(options),
        .query = options->query,
        .has_metric = options->has_metric,
        .metric = options->metric,
    };
    return mv_application_run(&startup, error);
}
#else
static int show_window(G_GNUC_UNUSED const MvOptions *options, G_GNUC_UNUSED const char *path,
                       G_GNUC_UNUSED char **command, GError **error)
{
    return mv_usage_error(error, _("This memview was built without a window; use “memview report”, "
                                   "“memview record” or “memview run -o FILE”"));
}
#endif

int mv_command_window(const MvOptions *options, char **operands, GError **error)
{
    const char *path = operands[0];
    if (path && operands[1] && !g_file_test(path, G_FILE_TEST_EXISTS))
        return mv_usage_error(error, _("Unknown command “%s”; see “memview --help”"), path);
    if (path && (operands[1] || options->connect))
        return mv_usage_error(error, _("Name one capture file, or one device with --connect"));
    return show_window(options, path, NULL, error);
}

int mv_command_run(const MvOptions *options, char **operands, GError **error)
{
    if (!*operands)
        return mv_usage_error(error, _("Usage: memview run [-o FILE] -- COMMAND…"));
    if (!options->output)
        return show_window(options, NULL, operands, error);
    g_auto(GStrv) arguments = mv_launch_arguments(options->output, operands, error);
    if (arguments) {
        execv(arguments[0], arguments);
        mv_set_file_error(error, _("Could not run “%s”: %s"), arguments[0]);
    }
    return MV_EXIT_BAD_INPUT;
}
