/* The commands about symbols and snapshots. */
#pragma once

#include "viewer/cli/options.h"

extern const MvCommand mv_modules_command, mv_pack_command, mv_snapshots_command;

/* With --snapshot, fetches it, appends its path to `arguments`, and clears the device from
 * `options`. Otherwise it does nothing. */
gboolean mv_take_snapshot_operand(MvOptions *options, const MvCommand *command, GStrv *arguments,
                                  GError **error);
