#include "collector/model/stacks.h"

#include "collector/base/budget.h"
#include "collector/base/index.h"

#include <stddef.h>

static MT_ARRAY(MtStackNode) nodes;
static MtIndex by_frame;

static uint32_t hash_node(const void *items, uint32_t position)
{
    const MtStackNode *node = &((const MtStackNode *)items)[position];
    return mt_index_mix(node->parent, (uint32_t)node->address + ((uint32_t)node->module << 20));
}

uint32_t mt_stacks_intern(uint32_t parent, uint16_t module, MtHow how, uintptr_t address)
{
    const MtStackNode *above = parent ? mt_stacks_node(parent) : NULL;
    unsigned depth = above ? above->depth + (how != MT_HOW_MARKER) : 0;
    /* Only a root has anything below a marker. */
    if (depth > MT_MAX_STACK_DEPTH || (above && above->parent && above->how == MT_HOW_MARKER) ||
        !mt_index_reserve(&by_frame, nodes.items, nodes.count, hash_node))
        return 0;

    const MtStackNode wanted = { address, parent, module, depth, how };
    uint32_t hash = hash_node(&wanted, 0);
    uint32_t *slot;
    for (uint32_t attempt = 0; *(slot = mt_index_slot(&by_frame, hash, attempt)); attempt++) {
        const MtStackNode *node = mt_stacks_node(*slot);
        if (node->parent == parent && node->address == address && node->module == module &&
            node->how == how)
            return *slot;
    }
    MtStackNode *node = mt_array_push(&nodes);
    if (!node)
        return 0;
    *node = wanted;
    return *slot = nodes.count;
}

uint32_t mt_stacks_count(void)
{
    return nodes.count;
}

const MtStackNode *mt_stacks_node(uint32_t id)
{
    return &nodes.items[id - 1];
}

void mt_stacks_clear(void)
{
    mt_array_clear(&nodes);
    mt_index_clear(&by_frame);
}
