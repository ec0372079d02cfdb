#include "collector/blocks.h"

#include "collector/memory.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 256,
    SMALL_CAPACITY = 1 << 13,
    LARGE_CAPACITY = 1 << 19,
    MAX_CAPACITY = 1 << 30
};

/* A sparse table is faster while it fits in the cache. After that, a small one is. */
static uint32_t full_at(uint32_t capacity)
{
    if (capacity < SMALL_CAPACITY)
        return capacity / 4;
    return sizeof(void *) == 8 && capacity < LARGE_CAPACITY ? capacity / 2 : capacity / 4 * 3;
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

static bool resize(MtBlocks *blocks, uint32_t capacity)
{
    MtBlocks resized;
    if (!make_empty(capacity, &resized))
        return false;
    for (uint32_t i = 0; i < blocks->capacity; i++) {
        if (blocks->slots[i].address)
            *mt_blocks_probe(&resized, blocks->slots[i].address) = blocks->slots[i];
    }
    resized.count = blocks->count;
    mt_blocks_clear(blocks);
    *blocks = resized;
    return true;
}

bool mt_blocks_grow(MtBlocks *blocks)
{
    uint32_t capacity = blocks->capacity;
    if (!capacity)
        return resize(blocks, FIRST_CAPACITY);
    /* A large table on a 32-bit device stays half full, which is 32 bytes a block. */
    bool is_tight = sizeof(void *) == 4 && capacity >= SMALL_CAPACITY;
    return resize(blocks, capacity + (is_tight ? capacity / 2 : capacity));
}

void mt_blocks_shrink(MtBlocks *blocks)
{
    uint32_t capacity = blocks->count * 4 > SMALL_CAPACITY ? blocks->count * 4 : SMALL_CAPACITY;
    if (blocks->count < blocks->capacity / 16 && capacity < blocks->capacity)
        resize(blocks, capacity);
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
