/* The options that narrow a query, and that choose what to show of its result. */
#pragma once

#include "viewer/analysis/profile/profile.h"

typedef struct {
    gboolean has_grouping;
    MvGrouping grouping;
    gboolean has_limit;
    guint64 limit;

    gboolean has_instant;
    guint64 instant_tick;

    gboolean has_baseline;
    const char *baseline_path; /* NULL: the same capture. */
    guint64 baseline_pid;
    gboolean has_baseline_range;
    MvRange baseline_range;
} MvQueryOptions;
