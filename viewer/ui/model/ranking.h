/* Searching and sorting what a result has. */
#pragma once

#include "viewer/ui/model/request.h"

/* The entries (const MvEntry *) that the request's search finds, in its order. */
GPtrArray *mv_search_entries(const MvProfile *profile, const MvRequest *request);

/* The part of the metric that has a frame with `search` in its name, each stack counted once. */
guint64 mv_sum_matches(const MvResult *result, MvMetric metric, const char *search);

/* The entries whose own cost differs from the baseline's, the largest change first. */
GPtrArray *mv_rank_changes(const MvProfile *profile);

/* Of the processes whose RSS has been split into parts; NULL if there is none. */
const MvProcessResult *mv_find_largest_residency(const MvResult *result);
