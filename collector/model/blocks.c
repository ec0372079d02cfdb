#include "collector/model/blocks.h"

#include "collector/base/budget.h"

#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_CAPACITY = 256,
    SMALL_CAPACITY = 1 << 13,
    LARGE_CAPACITY = 1 << 19,
    MAX_CAPACITY = 1 << 30,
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
    *out = (MtBlocks){ mt_budget_take(capacity * sizeof(MtBlock)), capacity, 0, full_at(capacity) };
    return out->slots;
}

void mt_blocks_clear(MtBlocks *blocks)
{
    mt_budget_give_back(blocks->slots, blocks->capacity * sizeof(MtBlock));
    *blocks = (MtBlocks){ 0 };
}

static bool move_to_new_table(MtBlocks *blocks, uint32_t capacity)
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

/* Slots are in the order of the hash, so in a larger table nearly all blocks move up, and can do so
 * in place, the last first. Those around the two ends wait in `strays` until the rest is done. */
static void spread(MtBlocks *blocks, uint32_t old_capacity, MtBlock *strays)
{
    uint32_t stray_count = 0;
    for (uint32_t i = old_capacity; i-- > 0;) {
        const MtBlock block = blocks->slots[i];
        if (!block.address)
            continue;
        blocks->slots[i].address = 0;
        uint32_t index = mt_blocks_home(blocks, block.address);
        while (index >= i && index < blocks->capacity && blocks->slots[index].address)
            index++;
        if (index >= i && index < blocks->capacity)
            blocks->slots[index] = block;
        else
            strays[stray_count++] = block;
    }
    for (uint32_t i = 0; i < stray_count; i++)
        *mt_blocks_probe(blocks, strays[i].address) = strays[i];
}

/* Two tables at once would be the collector's peak, and twice the pages to clear. */
static bool grow_in_place(MtBlocks *blocks, uint32_t capacity)
{
    /* Room for the worst case, of which a page or two is ever touched. */
    size_t stray_bytes = blocks->count * sizeof(MtBlock);
    MtBlock *strays = mmap(NULL, stray_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (strays == MAP_FAILED)
        return false;
    uint32_t old_capacity = blocks->capacity;
    bool has_grown = mt_budget_grow(&blocks->slots, &blocks->capacity, capacity, sizeof(MtBlock));
    if (has_grown) {
        blocks->full_at = full_at(blocks->capacity);
        spread(blocks, old_capacity, strays);
    }
    munmap(strays, stray_bytes);
    return has_grown;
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
    uint32_t capacity = next_capacity(blocks->capacity);
    if (blocks->capacity < SMALL_CAPACITY)
        return move_to_new_table(blocks, capacity);
    return capacity <= MAX_CAPACITY && grow_in_place(blocks, capacity);
}

void mt_blocks_fit(MtBlocks *blocks)
{
    uint32_t capacity = IS_TIGHT ? blocks->count / 4 * 7 : blocks->count / 2 * 5;
    if (capacity < SMALL_CAPACITY)
        capacity = SMALL_CAPACITY;
    if (capacity < blocks->capacity / 8 * 7)
        move_to_new_table(blocks, capacity);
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
