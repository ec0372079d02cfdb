/* Finds the leaked blocks that keep each other alive. While all that one owner leads to is read, it
 * remembers which site first pointed to each other one. A pointer back to the owner closes a cycle,
 * whose edges are then known. */
#pragma once

#include "collector/model/block.h"
#include "collector/model/tally.h"

enum { MT_MAX_CYCLE_SITES = 32 };

typedef struct {
    uint32_t site;
    uint8_t from; /* A position in `sites`. */
    bool has_closed;
    bool is_on_cycle;
} MtCycleSite;

/* It starts as zeros, but for `edges`. */
typedef struct {
    MtTally *edges; /* Rows of MT_ROW_CYCLE. Their blocks are the owners that have the edge. */
    uintptr_t owner;
    unsigned count;
    MtCycleSite sites[MT_MAX_CYCLE_SITES]; /* The owner's comes first. */
} MtCycles;

void mt_cycles_begin_owner(MtCycles *cycles, const MtBlock *owner);

/* A pointer in another block, which the owner leads to, or in the owner. `is_new` says that it is
 * the first to `target`. */
void mt_cycles_add_pointer(MtCycles *cycles, uint32_t holder_site, const MtBlock *target,
                           bool is_new);
