#include "collector/scan/live-blocks.h"

#include <string.h>

enum { ZONE_BYTES = 1 << MT_ZONE_BITS };

/* The position of the first zone with this number or a higher one. */
static uint32_t find_zone(const MtLiveBlocks *live, uintptr_t number)
{
    uint32_t low = 0;
    for (uint32_t high = live->zones.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (live->zones.items[middle] >= number)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Adds blocks that start in the zone of `start`, and end by `end`. */
static bool add_extent(MtLiveBlocks *live, uintptr_t start, uintptr_t end)
{
    uintptr_t highest = live->zones.count ? live->lowest + live->span : end;
    live->lowest = live->zones.count && live->lowest < start ? live->lowest : start;
    live->span = (highest > end ? highest : end) - live->lowest;
    uintptr_t number = start >> MT_ZONE_BITS;
    for (uintptr_t i = 0; i <= (end >> MT_ZONE_BITS) - number && i < MT_ZONE_HASHES; i++)
        live->is_touched[(number + i) % MT_ZONE_HASHES] = true;

    uint32_t position = find_zone(live, number);
    if (position < live->zones.count && live->zones.items[position] == number)
        return true;
    if (!mt_array_reserve(&live->zones, live->zones.count + 1))
        return false;
    uintptr_t *place = &live->zones.items[position];
    memmove(place + 1, place, (live->zones.count++ - position) * sizeof *place);
    *place = number;
    return true;
}

static bool add_listed(const MtEntry *entry, void *live)
{
    return add_extent(live, entry->block.address, mt_block_end(&entry->block));
}

bool mt_live_blocks_locate(MtLiveBlocks *live, const MtBlocks *table)
{
    const uintptr_t reach_bytes = MT_HEAP_PAGE_BYTES + MT_CELL_SIZES;
    live->table = table;
    bool fits = mt_block_list_visit_range(&table->list, 0, UINTPTR_MAX, add_listed, live);
    for (MtBlockPage *page = NULL; fits && (page = mt_block_pages_next(&table->pages, page));) {
        uintptr_t start = page->number << MT_HEAP_PAGE_BITS;
        fits = add_extent(live, start,
                          start < UINTPTR_MAX - reach_bytes ? start + reach_bytes : UINTPTR_MAX);
    }
    return fits;
}

void mt_live_blocks_clear(MtLiveBlocks *live)
{
    mt_array_clear(&live->zones);
}

bool mt_live_blocks_find_at(const MtLiveBlocks *live, uintptr_t address, MtEntry *out)
{
    return mt_live_blocks_may_touch(live, address) &&
           mt_blocks_find_touched(live->table, address, out) && address < mt_block_end(&out->block);
}

static bool take_first(const MtEntry *entry, void *out)
{
    *(MtBlock *)out = entry->block;
    return false;
}

bool mt_live_blocks_find_in(const MtLiveBlocks *live, uintptr_t start, uintptr_t end, MtBlock *out)
{
    MtEntry entry;
    if (start >= end)
        return false;
    if (mt_live_blocks_find_at(live, start, &entry))
        return !take_first(&entry, out);
    for (uint32_t i = find_zone(live, start >> MT_ZONE_BITS);
         i < live->zones.count && live->zones.items[i] <= (end - 1) >> MT_ZONE_BITS; i++) {
        uintptr_t first = live->zones.items[i] << MT_ZONE_BITS;
        uintptr_t last = first + (ZONE_BYTES - 1);
        if (!mt_blocks_visit_range(live->table, first > start ? first : start,
                                   last < end ? last : end - 1, take_first, out))
            return true;
    }
    return false;
}

uintptr_t mt_live_blocks_gap_end(const MtLiveBlocks *live, uintptr_t start, uintptr_t end)
{
    MtBlock block;
    if (!mt_live_blocks_find_in(live, start, end, &block))
        return end;
    return block.address > start ? block.address : start;
}

void mt_live_blocks_visit_in(const MtLiveBlocks *live, uintptr_t start, uintptr_t end,
                             MtBlockVisitor *visit, void *context)
{
    MtEntry entry;
    if (mt_live_blocks_find_at(live, start, &entry) && entry.block.address < start)
        visit(&entry, context);
    mt_blocks_visit_range(live->table, start, end - 1, visit, context);
}

static bool take_while_room(const MtEntry *entry, void *context)
{
    MtSweep *sweep = context;
    if (sweep->states >> mt_entry_state(entry) & 1)
        sweep->blocks[sweep->count++] = entry->block;
    return sweep->count < MT_SWEEP_BLOCKS;
}

static void advance(MtSweep *sweep, uintptr_t passed_bytes)
{
    sweep->passed_zones += passed_bytes / ZONE_BYTES;
    sweep->passed_bytes = passed_bytes % ZONE_BYTES;
}

bool mt_sweep_up(const MtLiveBlocks *live, MtSweep *sweep)
{
    sweep->count = 0;
    if (sweep->passed_zones >= live->zones.count)
        return false;
    uintptr_t start = live->zones.items[sweep->passed_zones] << MT_ZONE_BITS;
    bool is_through = mt_blocks_visit_range(live->table, start + sweep->passed_bytes,
                                            start + (ZONE_BYTES - 1), take_while_room, sweep);
    advance(sweep, is_through ? ZONE_BYTES : sweep->blocks[sweep->count - 1].address - start + 1);
    return true;
}

bool mt_sweep_down(const MtLiveBlocks *live, MtSweep *sweep)
{
    sweep->count = 0;
    if (sweep->passed_zones >= live->zones.count)
        return false;
    uintptr_t start = live->zones.items[live->zones.count - 1 - sweep->passed_zones]
                      << MT_ZONE_BITS;
    uintptr_t left = ZONE_BYTES - sweep->passed_bytes;
    /* The table is read upwards, so it takes as long a stretch as fits in one go. */
    uintptr_t bytes = sweep->passed_bytes ? MT_HEAP_PAGE_BYTES / 2 : ZONE_BYTES;
    for (bytes = bytes < left ? bytes : left; !mt_blocks_visit_range(
             live->table, start + (left - bytes), start + (left - 1), take_while_room, sweep);
         bytes = bytes > MT_HEAP_PAGE_BYTES ? MT_HEAP_PAGE_BYTES / 2 : bytes / 2)
        sweep->count = 0;
    for (uint32_t i = 0; i < sweep->count / 2; i++) {
        const MtBlock lower = sweep->blocks[i];
        sweep->blocks[i] = sweep->blocks[sweep->count - 1 - i];
        sweep->blocks[sweep->count - 1 - i] = lower;
    }
    advance(sweep, sweep->passed_bytes + bytes);
    return true;
}
