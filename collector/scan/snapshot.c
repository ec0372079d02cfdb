#include "collector/scan/snapshot.h"

#include "collector/scan/deadline.h"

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
static bool sort(MtSnapshot *snapshot)
{
    uint32_t count = snapshot->blocks.count;
    uintptr_t differing = 0;
    for (uint32_t i = 1; i < count; i++)
        differing |= snapshot->blocks.items[i].address ^ snapshot->blocks.items[0].address;
    __typeof__(snapshot->blocks) spare = { .count = count };
    bool is_sorted = !differing || mt_array_reserve(&spare, count);
    for (unsigned shift = 0; is_sorted && shift < sizeof differing * 8 && differing >> shift;
         shift += DIGIT_BITS) {
        shift += (unsigned)__builtin_ctzll(differing >> shift);
        sort_by_digit(snapshot->blocks.items, spare.items, count, shift);
        __typeof__(spare) sorted = spare;
        spare = snapshot->blocks;
        snapshot->blocks = sorted;
        is_sorted = mt_deadline_breathe();
    }
    mt_array_clear(&spare);
    return is_sorted;
}

static bool find_regions(MtSnapshot *snapshot)
{
    MtRegion *region = NULL;
    for (uint32_t i = 0; i < snapshot->blocks.count; i++) {
        MtScanBlock *block = &snapshot->blocks.items[i];
        /* Blocks overlap only after a free that went past the hooks. */
        if (i + 1 < snapshot->blocks.count && block->size > block[1].address - block->address)
            block->size = block[1].address - block->address;
        if (!region || block->address - region->end > REGION_GAP_BYTES) {
            if (!(region = mt_array_push(&snapshot->regions)))
                return false;
            region->start = block->address;
        }
        region->end = mt_scan_block_end(block);
    }
    return true;
}

static bool make_granules(MtSnapshot *snapshot)
{
    uint64_t spanned_bytes = 0;
    for (uint32_t i = 0; i < snapshot->regions.count; i++)
        spanned_bytes += snapshot->regions.items[i].end - snapshot->regions.items[i].start;
    while (spanned_bytes >> snapshot->granule_bits > snapshot->blocks.count)
        snapshot->granule_bits++;
    if (!mt_array_reserve(&snapshot->granules,
                          snapshot->blocks.count + snapshot->regions.count + 1))
        return false;

    uint32_t block = 0;
    for (uint32_t i = 0; i < snapshot->regions.count; i++) {
        MtRegion *region = &snapshot->regions.items[i];
        region->first_granule = snapshot->granules.count;
        uint64_t last = (uint64_t)(region->end - 1 - region->start) >> snapshot->granule_bits;
        for (uint64_t granule = 0; granule <= last; granule++) {
            uint64_t start = region->start + (granule << snapshot->granule_bits);
            while (mt_scan_block_end(&snapshot->blocks.items[block]) <= start)
                block++;
            snapshot->granules.items[snapshot->granules.count++] = block;
        }
    }
    snapshot->granules.items[snapshot->granules.count++] = snapshot->blocks.count;
    return true;
}

bool mt_snapshot_take(MtSnapshot *snapshot, const MtBlocks *blocks)
{
    if (!mt_array_reserve(&snapshot->blocks, blocks->count))
        return false;
    for (uint32_t i = 0; i < blocks->capacity; i++) {
        const MtBlock *block = &blocks->slots[i];
        if (block->address && block->address != UINTPTR_MAX)
            snapshot->blocks.items[snapshot->blocks.count++] =
                (MtScanBlock){ block->address, block->size, mt_birth_site(block->birth), 0 };
    }
    return sort(snapshot) && find_regions(snapshot) && make_granules(snapshot);
}

void mt_snapshot_clear(MtSnapshot *snapshot)
{
    mt_array_clear(&snapshot->blocks);
    mt_array_clear(&snapshot->regions);
    mt_array_clear(&snapshot->granules);
    snapshot->granule_bits = 0;
}

uint32_t mt_snapshot_block_from(const MtSnapshot *snapshot, uintptr_t address)
{
    const MtRegion *region = mt_snapshot_region_from(snapshot, address);
    if (!region)
        return snapshot->blocks.count;
    uint64_t offset = address > region->start ? address - region->start : 0;
    const uint32_t *granule =
        &snapshot->granules.items[region->first_granule + (offset >> snapshot->granule_bits)];
    uint32_t low = granule[0];
    for (uint32_t high = granule[1]; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (mt_scan_block_end(&snapshot->blocks.items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint32_t mt_snapshot_block_at(const MtSnapshot *snapshot, uintptr_t address)
{
    uint32_t block = mt_snapshot_block_from(snapshot, address);
    return block < snapshot->blocks.count && snapshot->blocks.items[block].address <= address
               ? block
               : MT_NO_BLOCK;
}
