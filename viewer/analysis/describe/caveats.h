/* The sentences that follow the findings: what could not be seen, and what was seen to be fine. */
#pragma once

#include "viewer/analysis/findings/finding.h"

typedef struct {
    char *text; /* Printable. */
    gboolean is_all_clear;
} MvCaveat;

/* MvCaveat, only a few of each kind, whose texts the array owns. They add to
 * mv_describe_problems(). */
GArray *mv_list_caveats(const MvResult *result, const GPtrArray *findings);
