/* The one tree of stacks. Frames are relative to their module, so a program that runs a thousand
 * times adds its stacks once. Ids start at 1 and are never reused. */
#pragma once

#include "common/format.h"

#include "collector/base/budget.h"
#include "collector/base/index.h"
#include <stdint.h>

typedef struct {
    uintptr_t address;
    uint32_t parent;
    uint16_t module;
    uint16_t depth : 13;
    uint16_t how : 3;
} MtStackNode;

typedef struct {
    MT_ARRAY(MtStackNode) nodes;
    MtIndex by_frame;
} MtStacks;

/* Returns the node's id, or 0 past the limit of memory or depth. `parent` is an id, or 0. */
uint32_t mt_stacks_intern(MtStacks *stacks, uint32_t parent, uint16_t module, MtHow how,
                          uintptr_t address);

static inline uint32_t mt_stacks_marker(MtStacks *stacks, uint32_t parent, MtMarker marker)
{
    return mt_stacks_intern(stacks, parent, 0, MT_HOW_MARKER, marker);
}

uint32_t mt_stacks_count(const MtStacks *stacks);
const MtStackNode *mt_stacks_node(const MtStacks *stacks, uint32_t id);
void mt_stacks_clear(MtStacks *stacks);

/* Whether two stacks end in the same `depth` frames, and a hash of those frames. */
bool mt_stacks_share_inner_frames(const MtStacks *stacks, uint32_t first, uint32_t second,
                                  unsigned depth);
uint32_t mt_stacks_hash_inner_frames(const MtStacks *stacks, uint32_t id, unsigned depth);
