/* Decides which function a grower is charged to, and whether a scan found it leaked. */
#pragma once

#include "viewer/analysis/findings/parts.h"

/* Appends one part, or one for each function if the grower's stacks share only a wrapper. */
void mv_add_grower_parts(GArray *parts, const MvResult *result, const MvProcessResult *process,
                         const MvGrower *grower);

/* `shares` are a grower's or a part's, which are sorted by node. */
gboolean mv_shares_have_node(const GArray *shares, guint32 node);

/* The direct leak that owns most of what these `shares` of a grower had gained by the time of the
 * scan. Returns NULL if less than half of that was unreachable. */
const MvLeak *mv_find_leak_of_growth(const MvLeaks *leaks, const MvGrower *grower,
                                     const GArray *shares);
