/* Builds a profile's calls and entries, with each call's own cost. Private to this folder. */
#pragma once

#include "viewer/analysis/profile/profile.h"

/* The profile has its results, metric, columns and names, and nothing else yet. */
void mv_merge_stacks(MvProfile *profile, MvGrouping grouping);
