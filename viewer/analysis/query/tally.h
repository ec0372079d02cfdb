/* Turns one process's counters into its part of a result. Private to this folder. */
#pragma once

#include "viewer/analysis/query/replay.h"
#include "viewer/analysis/query/result.h"

/* `replay` is NULL if the range covers all of the process. */
void mv_tally_process(const MvProcess *process, const MvReplay *replay, MvResult *result);

/* Fills in the process's leaks, growth, generations and RSS, for mv_tally_process(). */
void mv_tally_findings(const MvProcess *process, const guint8 *chosen, MvResult *result,
                       MvProcessResult *out);

/* Call it after the result has its processes. */
void mv_tally_growth(MvResult *result);

/* Call these after the result has its processes. They fail as mv_replay_run() does. */
gboolean mv_tally_samples(MvResult *result, GCancellable *cancellable, GError **error);
gboolean mv_tally_histograms(MvResult *result, GCancellable *cancellable, GError **error);
