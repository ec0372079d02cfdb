#include "collector/blocks.h"

#include "collector/memory.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 256,
    SMALL_CAPACITY = 1 << 13,
    LARGE_CAPACITY = 1 << 19,
    MAX_CAPACITY = 1 << 30,
    RELEASED_AT_ONCE = 1 << 13,
};

/* A large table on a 32-bit device stays half full, which is 32 bytes a block. */
#define IS_TIGHT (sizeof(void *) == 4)

/* A sparse table is faster while it fits in the cache. After that, a small one is. */
static uint32_t full_at(uint32_t capacity)
{
    if (capacity < SMALL_CAPACITY)
        return capacity / 4;
    return !IS_TIGHT && capacity < LARGE_CAPACITY ? capacity / 2 : capacity / 4 * 3;
}

static bool make_empty(uint32_t capacity, MtBlocks *out)
{
    if (capacity > MAX_CAPACITY || (uint64_t)capacity * sizeof(MtBlock) > SIZE_MAX / 2)
        return false;
    *out = (MtBlocks){ mt_memory_take(capacity * sizeof(MtBlock)), capacity, 0, full_at(capacity) };
    return out->slots;
}

void mt_blocks_clear(MtBlocks *blocks)
{
    mt_memory_give_back(blocks->slots, blocks->capacity * sizeof(MtBlock));
    *blocks = (MtBlocks){ 0 };
}

/* Both tables are in the order of the hash, so the old one's pages go as the new one's come, and
 * the two never count together. */
static bool resize(MtBlocks *blocks, uint32_t capacity)
{
    size_t old_bytes = blocks->capacity * sizeof(MtBlock);
    MtBlocks resized;
    mt_memory_refund(old_bytes);
    bool is_made = make_empty(capacity, &resized);
    mt_memory_charge_anyway(old_bytes);
    if (!is_made)
        return false;
    for (uint32_t i = 0; i < blocks->capacity; i++) {
        if (blocks->slots[i].address)
            *mt_blocks_probe(&resized, blocks->slots[i].address) = blocks->slots[i];
        if (IS_TIGHT && (i + 1) % RELEASED_AT_ONCE == 0)
            mt_memory_release_start(blocks->slots, (i + 1) * sizeof(MtBlock));
    }
    resized.count = blocks->count;
    mt_blocks_clear(blocks);
    *blocks = resized;
    return true;
}

static uint32_t next_capacity(uint32_t capacity)
{
    if (!capacity)
        return FIRST_CAPACITY;
    return capacity + (IS_TIGHT && capacity >= SMALL_CAPACITY ? capacity / 2 : capacity);
}

size_t mt_blocks_growth_bytes(const MtBlocks *blocks)
{
    return (next_capacity(blocks->capacity) - blocks->capacity) * sizeof(MtBlock);
}

bool mt_blocks_grow(MtBlocks *blocks)
{
    return resize(blocks, next_capacity(blocks->capacity));
}

void mt_blocks_fit(MtBlocks *blocks)
{
    uint32_t capacity = IS_TIGHT ? blocks->count / 4 * 7 : blocks->count / 2 * 5;
    if (capacity < SMALL_CAPACITY)
        capacity = SMALL_CAPACITY;
    if (capacity < blocks->capacity / 8 * 7)
        resize(blocks, capacity);
}

void mt_blocks_shrink(MtBlocks *blocks)
{
    if (IS_TIGHT || blocks->count < blocks->capacity / 16)
        mt_blocks_fit(blocks);
}

void mt_blocks_filter(MtBlocks *blocks, MtBlockTest *keeps, void *context)
{
    /* From an empty slot on, a removal moves back only blocks that have not been seen. */
    uint32_t start = 0;
    while (start < blocks->capacity && blocks->slots[start].address)
        start++;
    for (uint32_t step = 0; step < blocks->capacity; step++) {
        uint32_t index = start + step;
        MtBlock *slot = &blocks->slots[index < blocks->capacity ? index : index - blocks->capacity];
        for (MtBlock dropped; slot->address && !keeps(slot, context);)
            mt_blocks_take(blocks, slot->address, &dropped);
    }
}

bool mt_blocks_copy(const MtBlocks *blocks, MtBlocks *out)
{
    MtBlocks copy = { 0 };
    if (blocks->count) {
        if (!make_empty(blocks->capacity, &copy))
            return false;
        memcpy(copy.slots, blocks->slots, blocks->capacity * sizeof(MtBlock));
        copy.count = blocks->count;
    }
    *out = copy;
    return true;
}
