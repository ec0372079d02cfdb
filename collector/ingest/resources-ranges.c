#include "collector/ingest/resources-ranges.h"

#include "collector/model/ledger.h"

/* A program may call sbrk for every few bytes, and there is a limit on the number of ranges. */
enum { MAX_JOINED_BYTES = 64 << 10 };

bool mt_range_from_message(uint64_t address, uint64_t size, uint32_t site, MtBlock *out)
{
    *out = (MtBlock){ (uintptr_t)address, (size_t)size, mt_birth(site, mt_clock.tick) };
    return mt_ranges_can_hold(address, size);
}

bool mt_range_release_all(MtProcess *process, const MtBlock *range)
{
    MtRanges pieces = { 0 };
    bool fits = mt_ranges_cut(&process->running->mappings, range->address, range->size, &pieces);
    for (uint32_t i = 0; i < pieces.count; i++)
        mt_ledger_release(process, &pieces.items[i]);
    mt_array_clear(&pieces);
    return fits;
}

bool mt_range_book(MtProcess *process, const MtBlock *range)
{
    if (!range->size || !mt_range_release_all(process, range) ||
        !mt_ranges_insert(&process->running->mappings, range))
        return false;
    mt_ledger_allocate(process, range);
    return true;
}

bool mt_range_extend(MtProcess *process, const MtBlock *range)
{
    if (!mt_range_release_all(process, range))
        return false;
    MtRanges *mappings = &process->running->mappings;
    const MtBlock *before = mt_ranges_find(mappings, range->address - 1);
    if (!before || before->size >= MAX_JOINED_BYTES ||
        mt_birth_site(before->birth) != mt_birth_site(range->birth))
        return mt_range_book(process, range);
    mappings->items[before - mappings->items].size += range->size;
    mt_ledger_allocate(process, range);
    return true;
}

bool mt_range_release_own(MtProcess *process, const MtBlock *range)
{
    uintptr_t end = range->address + range->size;
    for (uintptr_t at = range->address; at < end;) {
        const MtBlock *next = mt_ranges_find_from(&process->running->mappings, at);
        if (!next || next->address >= end)
            break;
        const MtBlock piece = *next;
        at = piece.address + piece.size;
        if (piece.birth == range->birth && !mt_range_release_all(process, &piece))
            return false;
    }
    return true;
}
