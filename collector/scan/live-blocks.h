/* The live blocks at one moment, sorted, with an index from any address to the block that holds it.
 */
#pragma once

#include "collector/model/process.h"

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
    MT_ARRAY(MtScanBlock) blocks;
    MT_ARRAY(MtRegion) regions;
    MT_ARRAY(uint32_t) granules; /* The first block that ends after each one's start. */
    unsigned granule_bits;
} MtInventory;

#define MT_NO_BLOCK UINT32_MAX

/* `inventory` starts as zeros. Returns false past the limit of memory or time. */
bool mt_inventory_take(MtInventory *inventory, const MtBlocks *blocks);
void mt_inventory_clear(MtInventory *inventory);

/* A pointer to an empty block counts as pointing into it. */
static inline uintptr_t mt_scan_block_end(const MtScanBlock *block)
{
    return block->address + (block->size ? block->size : 1);
}

/* The first region that ends after `address`, or NULL. */
static inline const MtRegion *mt_inventory_region_from(const MtInventory *inventory,
                                                       uintptr_t address)
{
    uint32_t low = 0;
    for (uint32_t high = inventory->regions.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (inventory->regions.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low < inventory->regions.count ? &inventory->regions.items[low] : NULL;
}

static inline bool mt_inventory_may_hold(const MtInventory *inventory, uintptr_t address)
{
    if (!inventory->regions.count || address < inventory->regions.items[0].start)
        return false;
    const MtRegion *region = mt_inventory_region_from(inventory, address);
    return region && region->start <= address;
}

/* The first block that ends after `address`; the number of blocks if there is none. */
uint32_t mt_inventory_block_from(const MtInventory *inventory, uintptr_t address);

/* The block that holds it, or MT_NO_BLOCK. */
uint32_t mt_inventory_block_at(const MtInventory *inventory, uintptr_t address);
