/* Divides the blocks that a scan has reached into data structures: each list, tree or table, with
 * what its items hold. It goes by the pointers alone, so it needs no stacks. */
#pragma once

#include "viewer/analysis/holders/holders.h"

typedef struct {
    GArray *rows;   /* guint: positions among the scan's steps, in order. */
    GArray *stacks; /* MvHeldStack, the heaviest first. */
} MvStructure;

/* Returns MvStructure pointers, in no order. Blocks while it finds the variables' names. */
GPtrArray *mv_holders_list_structures(const MvHolders *self);
