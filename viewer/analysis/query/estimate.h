/* Figures for a range whose edge lies where a capture has no events, such as the time before a
 * viewer connected. They come from the history of what each site held. Private to this folder. */
#pragma once

#include "viewer/analysis/query/replay.h"

/* Whether an estimate for the range that was asked serves the query better than exact figures for
 * the widened one. */
gboolean mv_estimate_is_better(const MvQuery *query, const MvCapture *capture, MvRange asked,
                               MvRange widened);

/* Fills in a new replay with what was held. Its counts of calls stay 0. */
void mv_estimate_replay(MvReplay *replay, const MvNodes *nodes, MvRange range);
