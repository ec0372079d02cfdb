/* Turns one process's counters into its part of a result. Private to this folder. */
#pragma once

#include "viewer/analysis/query.h"
#include "viewer/analysis/replay.h"

/* `replay` is NULL if the range covers all of the process. */
void mv_tally_process(const MvProcess *process, const MvReplay *replay, MvResult *result);

/* The part of that which fills in leaks, growth, generations and RSS. */
void mv_tally_findings(const MvProcess *process, MvResult *result, MvProcessResult *out);
