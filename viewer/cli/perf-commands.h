/* The commands in the habits of perf. */
#pragma once

#include "viewer/cli/options.h"

extern const MvCommand mv_events_command, mv_stat_command, mv_top_command, mv_annotate_command;
