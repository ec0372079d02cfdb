/* The commands that resemble those of the perf tool. */
#pragma once

#include "viewer/cli/options.h"

extern const MvCommand mv_events_command, mv_stat_command, mv_script_command, mv_top_command,
    mv_annotate_command;
