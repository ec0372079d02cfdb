#include "collector/blocks.h"

#include "collector/memory.h"

#include <string.h>

enum { FIRST_CAPACITY = 256, SMALL_CAPACITY = 1 << 13, MAX_CAPACITY = 1 << 30 };

/* A sparse table is faster. A large one on a 32-bit device is kept between half and three quarters
 * full instead, which is at most 32 bytes a block. */
static bool is_tight(uint32_t capacity)
{
    return sizeof(void *) == 4 && capacity >= SMALL_CAPACITY;
}

static uint32_t full_at(uint32_t capacity)
{
    if (is_tight(capacity))
        return capacity / 4 * 3;
    return capacity < SMALL_CAPACITY ? capacity / 4 : capacity / 2;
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
    return resize(blocks, capacity + (is_tight(capacity) ? capacity / 2 : capacity));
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
