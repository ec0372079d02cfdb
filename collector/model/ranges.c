#include "collector/model/ranges.h"

#include <string.h>

/* Four times what the kernel allows by default; it bounds the cost of an insertion. */
enum { MAX_INTERVALS = 1 << 18 };

static uintptr_t end_of(const MtBlock *interval)
{
    return interval->address + interval->size;
}

static uint32_t first_ending_after(const MtRanges *ranges, uintptr_t address)
{
    uint32_t low = 0;
    for (uint32_t high = ranges->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (end_of(&ranges->items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Replaces [first, last) with `count` intervals, for which there is room. */
static void splice(MtRanges *ranges, uint32_t first, uint32_t last, const MtBlock *with,
                   uint32_t count)
{
    memmove(&ranges->items[first + count], &ranges->items[last],
            (ranges->count - last) * sizeof *with);
    memcpy(&ranges->items[first], with, count * sizeof *with);
    ranges->count += count - (last - first);
}

static MtBlock part_of(const MtBlock *interval, uintptr_t start, uintptr_t end)
{
    if (start < interval->address)
        start = interval->address;
    if (end > end_of(interval))
        end = end_of(interval);
    return (MtBlock){ start, end - start, interval->birth };
}

bool mt_ranges_cut(MtRanges *ranges, uintptr_t start, size_t size, MtRanges *cut)
{
    uintptr_t end = start + size;
    uint32_t first = first_ending_after(ranges, start);
    uint32_t last = first;
    while (size && last < ranges->count && ranges->items[last].address < end)
        last++;
    if (first == last)
        return true;
    if (!mt_array_reserve(ranges, ranges->count + 1) ||
        !mt_array_reserve(cut, cut->count + (last - first)))
        return false;

    for (uint32_t i = first; i < last; i++)
        cut->items[cut->count++] = part_of(&ranges->items[i], start, end);
    MtBlock kept[2];
    uint32_t kept_count = 0;
    if (ranges->items[first].address < start)
        kept[kept_count++] = part_of(&ranges->items[first], 0, start);
    if (end_of(&ranges->items[last - 1]) > end)
        kept[kept_count++] = part_of(&ranges->items[last - 1], end, UINTPTR_MAX);
    splice(ranges, first, last, kept, kept_count);
    return true;
}

bool mt_ranges_insert(MtRanges *ranges, const MtBlock *interval)
{
    uint32_t position = first_ending_after(ranges, interval->address);
    if ((position < ranges->count && ranges->items[position].address < end_of(interval)) ||
        ranges->count >= MAX_INTERVALS || !mt_array_reserve(ranges, ranges->count + 1))
        return false;
    splice(ranges, position, position, interval, 1);
    return true;
}

const MtBlock *mt_ranges_find_from(const MtRanges *ranges, uintptr_t address)
{
    uint32_t position = first_ending_after(ranges, address);
    return position < ranges->count ? &ranges->items[position] : NULL;
}

bool mt_ranges_copy(const MtRanges *ranges, MtRanges *out)
{
    *out = (MtRanges){ 0 };
    if (!ranges->count)
        return true;
    if (!mt_array_reserve(out, ranges->count))
        return false;
    memcpy(out->items, ranges->items, ranges->count * sizeof *ranges->items);
    out->count = ranges->count;
    return true;
}
