#include "viewer/cli/commands.h"
#include "viewer/link/deploy.h"

#include <glib/gi18n.h>

static char *given_abi;

static int run(G_GNUC_UNUSED const MvOptions *options, char **operands, GError **error)
{
    g_autofree char *abi = g_steal_pointer(&given_abi);
    if (!operands[0] || (operands[1] && operands[2]))
        return mv_usage_error(error, _("Usage: memview deploy [USER@]HOST [FOLDER]"));
    const MvDeployRequest request = { .destination = operands[0],
                                      .folder = operands[1],
                                      .abi = abi };
    g_autoptr(MvDeployment) deployment = mv_deploy(&request, NULL, error);
    if (!deployment)
        return MV_EXIT_BAD_INPUT;
    fputs(deployment->report, stdout);
    mv_finish_output(stdout, NULL, error);
    return deployment->has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const MvCommand mv_deploy_command = {
    .name = "deploy",
    .usage = N_("[USER@]HOST [FOLDER]"),
    .summary = N_("Copy the shim and the collector to a device over ssh, and test them"),
    .run = run,
    .entries =
        (const GOptionEntry[]){
            { "abi", 0, MV_OPTION_TEXT, &given_abi,
              N_("Use this kit, such as armhf, rather than the one for the device’s shell"),
              N_("NAME") },
            { 0 },
        },
};
