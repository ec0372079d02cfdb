/* Turns a group of series into a grower: it shares the growth among the sites, and finds the frames
 * that most of them have in common, from both ends of their stacks. Private to this folder. */
#pragma once

#include "viewer/analysis/growth/groups.h"

/* Appends a grower for each of the groups, which are of one kind. */
void mv_share_groups(const MvGrowthSearch *search, MtSiteKind kind, const GArray *groups,
                     GArray *growers);

/* Scales the shares to a sum of 1, and sets the grower's stack from them. */
void mv_name_grower(MvGrower *grower, const MvNodes *nodes);
