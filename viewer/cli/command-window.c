/* Opens the window: for run, for attach, and for no command at all. */
#include "viewer/base/files.h"
#include "viewer/cli/commands.h"
#include "viewer/link/launch.h"
#include "viewer/ui/application.h"

#include <glib/gi18n.h>
#include <unistd.h>

#ifdef HAVE_GTK
gboolean mv_can_show_window(void)
{
    return mv_application_has_display();
}

/* `startup` says what to show, and gets the rest from the options. */
static int show_window(const MvOptions *options, MvStartup startup, GError **error)
{
    startup.key = mv_options_key(options);
    startup.symbol_paths = mv_options_symbol_paths(options);
    startup.query = options->query;
    startup.has_metric = options->has_metric;
    startup.metric = options->metric;
    return mv_application_run(&startup, error);
}
#else
gboolean mv_can_show_window(void)
{
    return FALSE;
}

static int show_window(G_GNUC_UNUSED const MvOptions *options, G_GNUC_UNUSED MvStartup startup,
                       GError **error)
{
    return mv_usage_error(error, _("This memview was built without a window; use “memview report”, "
                                   "“memview record” or “memview run -o FILE”"));
}
#endif

void mv_show_inspection(const MvOptions *options, const char *path, const char *refusal,
                        GError **error)
{
    g_autoptr(MvAddress) address = mv_address_parse(options->connect, error);
    if (address)
        show_window(options,
                    (MvStartup){ .path = path, .device = address->name, .refusal = refusal },
                    error);
}

int mv_command_window(const MvOptions *options, char **operands, GError **error)
{
    const char *path = operands[0];
    if (path && operands[1] && !g_file_test(path, G_FILE_TEST_EXISTS))
        return mv_usage_error(error, _("Unknown command “%s”; see “memview --help”"), path);
    if (path && (operands[1] || options->connect))
        return mv_usage_error(error, _("Name one capture file, or one device with --connect"));
    return show_window(options, (MvStartup){ .path = path, .address = options->connect }, error);
}

int mv_command_run(const MvOptions *options, char **operands, GError **error)
{
    if (!*operands)
        return mv_usage_error(error, _("Usage: memview run [-o FILE] -- COMMAND…"));
    if (!options->output)
        return show_window(options, (MvStartup){ .command = operands }, error);
    g_auto(GStrv) arguments = mv_launch_arguments(options->output, operands, error);
    if (arguments) {
        execv(arguments[0], arguments);
        mv_set_file_error(error, _("Could not run “%s”: %s"), arguments[0]);
    }
    return MV_EXIT_BAD_INPUT;
}
