/* The live blocks of one process, by address: linear probing, with no tombstones. */
#pragma once

#include "collector/base/hot.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The site and the tick of birth share a word, which makes a block 16 bytes on a 32-bit device. */
typedef uint64_t MtBirth;
enum { MT_BIRTH_SITE_BITS = 24, MT_TICK_INHERITED = 0 };

static inline MtBirth mt_birth(uint32_t site, uint64_t tick)
{
    return tick << MT_BIRTH_SITE_BITS | site;
}

static inline uint32_t mt_birth_site(MtBirth birth)
{
    return birth & ((1U << MT_BIRTH_SITE_BITS) - 1);
}

static inline uint64_t mt_birth_tick(MtBirth birth)
{
    return birth >> MT_BIRTH_SITE_BITS;
}

typedef struct {
    uintptr_t address; /* 0: an empty slot. */
    size_t size;
    MtBirth birth;
} MtBlock;

/* All zeros is an empty table. */
typedef struct {
    MtBlock *slots;
    uint32_t capacity;
    uint32_t count;
    uint32_t full_at;
} MtBlocks;

void mt_blocks_clear(MtBlocks *blocks);
bool mt_blocks_copy(const MtBlocks *blocks, MtBlocks *out);
bool mt_blocks_grow(MtBlocks *blocks);
size_t mt_blocks_growth_bytes(const MtBlocks *blocks);

/* Both give back memory; the second only if that is worth the time. */
void mt_blocks_fit(MtBlocks *blocks);
void mt_blocks_shrink(MtBlocks *blocks);

/* Asks once for each block, and removes those that fail. */
typedef bool MtBlockTest(const MtBlock *block, void *context);
void mt_blocks_filter(MtBlocks *blocks, MtBlockTest *keeps, void *context);

/* Scaled rather than masked, so that any capacity works and resizing is a sequential pass. */
static inline uint32_t mt_blocks_home(const MtBlocks *blocks, uintptr_t address)
{
#if UINTPTR_MAX > UINT32_MAX
    uint64_t mixed = address * 0x9e3779b97f4a7c15ULL;
    uint32_t hash = (uint32_t)(((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL) >> 32);
#else
    uint32_t mixed = address * 0x9e3779b1U;
    uint32_t hash = (mixed ^ mixed >> 16) * 0x85ebca6bU;
#endif
    return (uint32_t)(((uint64_t)hash * blocks->capacity) >> 32);
}

/* The table has slots. GCC drops calls to a function that only prefetches, unless it is inlined. */
static inline __attribute__((always_inline)) void mt_blocks_prefetch(const MtBlocks *blocks,
                                                                     uintptr_t address)
{
    const MtBlock *home = &blocks->slots[mt_blocks_home(blocks, address)];
    __builtin_prefetch(home, 1);
    __builtin_prefetch((const char *)home + 2 * sizeof *home - 1, 1);
}

/* The slot that holds `address`, or the empty one where it would go. The table has slots. */
static inline MtBlock *mt_blocks_probe(const MtBlocks *blocks, uintptr_t address)
{
    uint32_t index = mt_blocks_home(blocks, address);
    while (blocks->slots[index].address && blocks->slots[index].address != address)
        index = index + 1 < blocks->capacity ? index + 1 : 0;
    return &blocks->slots[index];
}

/* Returns false past the memory limit. `replaced` gets the block that had the same address, or an
 * address of 0. */
MT_HOT bool mt_blocks_put(MtBlocks *blocks, const MtBlock *block, MtBlock *replaced)
{
    if (blocks->count >= blocks->full_at && !mt_blocks_grow(blocks))
        return false;
    MtBlock *slot = mt_blocks_probe(blocks, block->address);
    *replaced = *slot;
    *slot = *block;
    blocks->count += !replaced->address;
    return true;
}

/* Removes a block. Returns false if there is none at `address`. */
MT_HOT bool mt_blocks_take(MtBlocks *blocks, uintptr_t address, MtBlock *out)
{
    MtBlock *slot = blocks->count ? mt_blocks_probe(blocks, address) : NULL;
    if (!slot || !slot->address)
        return false;
    *out = *slot;
    blocks->count--;

    /* Move back each later block whose way from its home leads through the gap. */
    MtBlock *slots = blocks->slots;
    uint32_t gap = (uint32_t)(slot - slots);
    for (uint32_t index = gap;;) {
        index = index + 1 < blocks->capacity ? index + 1 : 0;
        if (!slots[index].address)
            break;
        if (index - mt_blocks_home(blocks, slots[index].address) >= index - gap) {
            slots[gap] = slots[index];
            gap = index;
        }
    }
    slots[gap].address = 0;
    return true;
}
