/* Builds a profile's calls and entries, with each call's own cost. Private to this folder. */
#pragma once

#include "viewer/analysis/profile/profile.h"

/* Set the profile's results, metric, columns and names first, and leave the rest zeroed. */
void mv_merge_stacks(MvProfile *profile, MvGrouping grouping);
