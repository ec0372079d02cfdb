/* The live blocks at one moment, sorted, with an index from any address to the block that holds it.
 */
#pragma once

#include "collector/model/process.h"
#include "collector/scan/deadline.h"

typedef struct {
    uintptr_t address;
    size_t size;
    uint32_t site;
    uint32_t first_pointer; /* For the graph. */
} MtScanBlock;

/* A stretch of blocks with no wide gap. It is cut into granules of one size. */
typedef struct {
    uintptr_t start;
    uintptr_t end;
    uint32_t first_granule;
} MtRegion;

typedef struct {
    MtDeadline *deadline;
    MT_ARRAY(MtScanBlock) blocks;
    MT_ARRAY(MtRegion) regions;
    MT_ARRAY(uint32_t) granules; /* The first block that ends after each one's start. */
    unsigned granule_bits;
} MtLiveBlocks;

#define MT_NO_BLOCK UINT32_MAX

/* `live` starts as zeros, but for the deadline. Returns false past the limit of memory or time. */
bool mt_live_blocks_take(MtLiveBlocks *live, const MtBlocks *blocks);
void mt_live_blocks_clear(MtLiveBlocks *live);

/* A pointer to an empty block counts as pointing into it. */
static inline uintptr_t mt_scan_block_end(const MtScanBlock *block)
{
    return block->address + (block->size ? block->size : 1);
}

/* The first region that ends after `address`, or NULL. */
static inline const MtRegion *mt_live_blocks_region_from(const MtLiveBlocks *live,
                                                         uintptr_t address)
{
    uint32_t low = 0;
    for (uint32_t high = live->regions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (live->regions.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low < live->regions.count ? &live->regions.items[low] : NULL;
}

/* False only if the address is neither in a block nor just past the end of one. */
static inline bool mt_live_blocks_may_touch(const MtLiveBlocks *live, uintptr_t address)
{
    const MtRegion *region = mt_live_blocks_region_from(live, address - 1);
    return region && region->start <= address;
}

/* The first block that ends after `address`; the number of blocks if there is none. */
uint32_t mt_live_blocks_find_from(const MtLiveBlocks *live, uintptr_t address);

/* The block that holds it, or MT_NO_BLOCK. */
uint32_t mt_live_blocks_find_at(const MtLiveBlocks *live, uintptr_t address);

/* The same, or else the one that ends just before it. */
uint32_t mt_live_blocks_find_touched(const MtLiveBlocks *live, uintptr_t address);
