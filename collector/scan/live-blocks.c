#include "collector/scan/live-blocks.h"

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
static bool sort(MtLiveBlocks *live)
{
    uint32_t count = live->blocks.count;
    uintptr_t differing = 0;
    for (uint32_t i = 1; i < count; i++)
        differing |= live->blocks.items[i].address ^ live->blocks.items[0].address;
    __typeof__(live->blocks) spare = { .count = count };
    bool is_sorted = !differing || mt_array_reserve(&spare, count);
    for (unsigned shift = 0; is_sorted && shift < sizeof differing * 8 && differing >> shift;
         shift += DIGIT_BITS) {
        shift += (unsigned)__builtin_ctzll(differing >> shift);
        sort_by_digit(live->blocks.items, spare.items, count, shift);
        __typeof__(spare) sorted = spare;
        spare = live->blocks;
        live->blocks = sorted;
        is_sorted = mt_deadline_check(live->deadline);
    }
    mt_array_clear(&spare);
    return is_sorted;
}

static bool find_regions(MtLiveBlocks *live)
{
    MtRegion *region = NULL;
    for (uint32_t i = 0; i < live->blocks.count; i++) {
        MtScanBlock *block = &live->blocks.items[i];
        /* Blocks overlap only after a free that went past the hooks. */
        if (i + 1 < live->blocks.count && block->size > block[1].address - block->address)
            block->size = block[1].address - block->address;
        if (!region || block->address - region->end > REGION_GAP_BYTES) {
            if (!(region = mt_array_push(&live->regions)))
                return false;
            region->start = block->address;
        }
        region->end = mt_scan_block_end(block);
    }
    return true;
}

static bool make_granules(MtLiveBlocks *live)
{
    uint64_t spanned_bytes = 0;
    for (uint32_t i = 0; i < live->regions.count; i++)
        spanned_bytes += live->regions.items[i].end - live->regions.items[i].start;
    while (spanned_bytes >> live->granule_bits > live->blocks.count)
        live->granule_bits++;
    if (!mt_array_reserve(&live->granules, live->blocks.count + live->regions.count + 1))
        return false;

    uint32_t block = 0;
    for (uint32_t i = 0; i < live->regions.count; i++) {
        MtRegion *region = &live->regions.items[i];
        region->first_granule = live->granules.count;
        uint64_t last = (uint64_t)(region->end - 1 - region->start) >> live->granule_bits;
        for (uint64_t granule = 0; granule <= last; granule++) {
            uint64_t start = region->start + (granule << live->granule_bits);
            while (mt_scan_block_end(&live->blocks.items[block]) <= start)
                block++;
            live->granules.items[live->granules.count++] = block;
        }
    }
    live->granules.items[live->granules.count++] = live->blocks.count;
    return true;
}

bool mt_live_blocks_take(MtLiveBlocks *live, const MtBlocks *blocks)
{
    if (!mt_array_reserve(&live->blocks, blocks->count))
        return false;
    for (uint32_t i = 0; i < blocks->capacity; i++) {
        const MtBlock *block = &blocks->slots[i];
        if (block->address && !(block->address & MT_POOL_TAG))
            live->blocks.items[live->blocks.count++] =
                (MtScanBlock){ block->address, block->size, mt_birth_site(block->birth), 0 };
    }
    return sort(live) && find_regions(live) && make_granules(live);
}

void mt_live_blocks_clear(MtLiveBlocks *live)
{
    mt_array_clear(&live->blocks);
    mt_array_clear(&live->regions);
    mt_array_clear(&live->granules);
    live->granule_bits = 0;
}

uint32_t mt_live_blocks_find_from(const MtLiveBlocks *live, uintptr_t address)
{
    const MtRegion *region = mt_live_blocks_region_from(live, address);
    if (!region)
        return live->blocks.count;
    uint64_t offset = address > region->start ? address - region->start : 0;
    const uint32_t *granule =
        &live->granules.items[region->first_granule + (offset >> live->granule_bits)];
    uint32_t low = granule[0];
    for (uint32_t high = granule[1]; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mt_scan_block_end(&live->blocks.items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint32_t mt_live_blocks_find_at(const MtLiveBlocks *live, uintptr_t address)
{
    uint32_t block = mt_live_blocks_find_from(live, address);
    return block < live->blocks.count && live->blocks.items[block].address <= address ? block
                                                                                      : MT_NO_BLOCK;
}

uint32_t mt_live_blocks_find_touched(const MtLiveBlocks *live, uintptr_t address)
{
    uint32_t block = mt_live_blocks_find_from(live, address);
    if (block < live->blocks.count && live->blocks.items[block].address <= address)
        return block;
    return block && mt_scan_block_end(&live->blocks.items[block - 1]) == address ? block - 1
                                                                                 : MT_NO_BLOCK;
}
