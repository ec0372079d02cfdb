#include "collector/model/stacks.h"

#include <stddef.h>

static uint32_t hash_node(const void *items, uint32_t position)
{
    const MtStackNode *node = &((const MtStackNode *)items)[position];
    return mt_index_mix(node->parent, (uint32_t)node->address + ((uint32_t)node->module << 20));
}

uint32_t mt_stacks_intern(MtStacks *stacks, uint32_t parent, uint16_t module, MtHow how,
                          uintptr_t address)
{
    const MtStackNode *above = parent ? mt_stacks_node(stacks, parent) : NULL;
    unsigned depth = above ? above->depth + (how != MT_HOW_MARKER) : 0;
    /* Only a root has anything below a marker. */
    if (depth > MT_MAX_STACK_DEPTH || (above && above->parent && above->how == MT_HOW_MARKER) ||
        !mt_index_reserve(&stacks->by_frame, stacks->nodes.items, stacks->nodes.count, hash_node))
        return 0;

    const MtStackNode wanted = { address, parent, module, depth, how };
    uint32_t hash = hash_node(&wanted, 0);
    uint32_t *slot;
    for (uint32_t attempt = 0; *(slot = mt_index_slot(&stacks->by_frame, hash, attempt));
         attempt++) {
        const MtStackNode *node = mt_stacks_node(stacks, *slot);
        if (node->parent == parent && node->address == address && node->module == module &&
            node->how == how)
            return *slot;
    }
    MtStackNode *node = mt_array_push(&stacks->nodes);
    if (!node)
        return 0;
    *node = wanted;
    return *slot = stacks->nodes.count;
}

uint32_t mt_stacks_count(const MtStacks *stacks)
{
    return stacks->nodes.count;
}

const MtStackNode *mt_stacks_node(const MtStacks *stacks, uint32_t id)
{
    return &stacks->nodes.items[id - 1];
}

void mt_stacks_clear(MtStacks *stacks)
{
    mt_array_clear(&stacks->nodes);
    mt_index_clear(&stacks->by_frame);
}

bool mt_stacks_share_inner_frames(const MtStacks *stacks, uint32_t first, uint32_t second,
                                  unsigned depth)
{
    for (; depth && first != second; depth--) {
        if (!first || !second)
            return false;
        const MtStackNode *left = mt_stacks_node(stacks, first);
        const MtStackNode *right = mt_stacks_node(stacks, second);
        if (left->address != right->address || left->module != right->module)
            return false;
        first = left->parent;
        second = right->parent;
    }
    return true;
}

uint32_t mt_stacks_hash_inner_frames(const MtStacks *stacks, uint32_t id, unsigned depth)
{
    uint32_t hash = depth;
    for (; id && depth; depth--) {
        const MtStackNode *frame = mt_stacks_node(stacks, id);
        hash = mt_index_mix(hash + frame->module, (uint32_t)frame->address);
        id = frame->parent;
    }
    return hash;
}
