#include "collector/scan/live-blocks.h"

#include "collector/scan/deadline.h"
#include "common/ring.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, REGION_GAP_BYTES = 64 << 10 };

static void sort_by_digit(const MtScanBlock *from, MtScanBlock *to, uint32_t count, unsigned shift)
{
    uint32_t starts[DIGITS + 1] = { 0 };
    for (uint32_t i = 0; i < count; i++)
        starts[(from[i].address >> shift) % DIGITS + 1]++;
    for (unsigned digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (uint32_t i = 0; i < count; i++)
        to[starts[(from[i].address >> shift) % DIGITS]++] = from[i];
}

/* A radix sort, over only the bits in which addresses differ. */
static bool sort(MtInventory *inventory)
{
    uint32_t count = inventory->blocks.count;
    uintptr_t differing = 0;
    for (uint32_t i = 1; i < count; i++)
        differing |= inventory->blocks.items[i].address ^ inventory->blocks.items[0].address;
    __typeof__(inventory->blocks) spare = { .count = count };
    bool is_sorted = !differing || mt_array_reserve(&spare, count);
    for (unsigned shift = 0; is_sorted && shift < sizeof differing * 8 && differing >> shift;
         shift += DIGIT_BITS) {
        shift += (unsigned)__builtin_ctzll(differing >> shift);
        sort_by_digit(inventory->blocks.items, spare.items, count, shift);
        __typeof__(spare) sorted = spare;
        spare = inventory->blocks;
        inventory->blocks = sorted;
        is_sorted = mt_deadline_breathe();
    }
    mt_array_clear(&spare);
    return is_sorted;
}

static bool find_regions(MtInventory *inventory)
{
    MtRegion *region = NULL;
    for (uint32_t i = 0; i < inventory->blocks.count; i++) {
        MtScanBlock *block = &inventory->blocks.items[i];
        /* Blocks overlap only after a free that went past the hooks. */
        if (i + 1 < inventory->blocks.count && block->size > block[1].address - block->address)
            block->size = block[1].address - block->address;
        if (!region || block->address - region->end > REGION_GAP_BYTES) {
            if (!(region = mt_array_push(&inventory->regions)))
                return false;
            region->start = block->address;
        }
        region->end = mt_scan_block_end(block);
    }
    return true;
}

static bool make_granules(MtInventory *inventory)
{
    uint64_t spanned_bytes = 0;
    for (uint32_t i = 0; i < inventory->regions.count; i++)
        spanned_bytes += inventory->regions.items[i].end - inventory->regions.items[i].start;
    while (spanned_bytes >> inventory->granule_bits > inventory->blocks.count)
        inventory->granule_bits++;
    if (!mt_array_reserve(&inventory->granules,
                          inventory->blocks.count + inventory->regions.count + 1))
        return false;

    uint32_t block = 0;
    for (uint32_t i = 0; i < inventory->regions.count; i++) {
        MtRegion *region = &inventory->regions.items[i];
        region->first_granule = inventory->granules.count;
        uint64_t last = (uint64_t)(region->end - 1 - region->start) >> inventory->granule_bits;
        for (uint64_t granule = 0; granule <= last; granule++) {
            uint64_t start = region->start + (granule << inventory->granule_bits);
            while (mt_scan_block_end(&inventory->blocks.items[block]) <= start)
                block++;
            inventory->granules.items[inventory->granules.count++] = block;
        }
    }
    inventory->granules.items[inventory->granules.count++] = inventory->blocks.count;
    return true;
}

bool mt_inventory_take(MtInventory *inventory, const MtBlocks *blocks)
{
    if (!mt_array_reserve(&inventory->blocks, blocks->count))
        return false;
    for (uint32_t i = 0; i < blocks->capacity; i++) {
        const MtBlock *block = &blocks->slots[i];
        if (block->address && !(block->address & MT_POOL_TAG))
            inventory->blocks.items[inventory->blocks.count++] =
                (MtScanBlock){ block->address, block->size, mt_birth_site(block->birth), 0 };
    }
    return sort(inventory) && find_regions(inventory) && make_granules(inventory);
}

void mt_inventory_clear(MtInventory *inventory)
{
    mt_array_clear(&inventory->blocks);
    mt_array_clear(&inventory->regions);
    mt_array_clear(&inventory->granules);
    inventory->granule_bits = 0;
}

uint32_t mt_inventory_block_from(const MtInventory *inventory, uintptr_t address)
{
    const MtRegion *region = mt_inventory_region_from(inventory, address);
    if (!region)
        return inventory->blocks.count;
    uint64_t offset = address > region->start ? address - region->start : 0;
    const uint32_t *granule =
        &inventory->granules.items[region->first_granule + (offset >> inventory->granule_bits)];
    uint32_t low = granule[0];
    for (uint32_t high = granule[1]; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mt_scan_block_end(&inventory->blocks.items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint32_t mt_inventory_block_at(const MtInventory *inventory, uintptr_t address)
{
    uint32_t block = mt_inventory_block_from(inventory, address);
    return block < inventory->blocks.count && inventory->blocks.items[block].address <= address
               ? block
               : MT_NO_BLOCK;
}
