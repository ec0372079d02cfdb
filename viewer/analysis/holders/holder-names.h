/* Names the steps of a path. Private to this folder. */
#pragma once

#include "viewer/analysis/holders/holders.h"

/* An array of MvHolder that owns their strings. */
GArray *mv_holder_array_new(void);
void mv_holder_clear(MvHolder *self);

/* The root that a step with no parent hangs from. Neighbouring variables that hold one structure,
 * such as its head and its tail, get one name. */
MvHolder mv_holder_for_root(const MvHolders *holders, const MvScan *scan, guint index);

/* Any root of this kind. */
MvHolder mv_holder_for_kind(MtLink link);

/* Node 0 stands for blocks that were passed over. */
MvHolder mv_holder_for_blocks(const MvHolders *holders, const MvScan *scan, guint32 node,
                              gboolean is_linked);

/* Their texts, with arrows between. Free it. */
char *mv_holders_join(const GArray *steps);
