#include "collector/scan/heap-cache.h"

#include <string.h>

enum {
    LINE_BYTES = 1024,
    GROUP_LINES = 16,
    MIN_LINES = 2 * GROUP_LINES,
    USUAL_LINES = sizeof(void *) == 4 ? 128 : 512,
    MAILBOX_COST = 16, /* Of a read through the mailbox, in direct reads. */
};

static size_t bytes_for(uint32_t line_count)
{
    return line_count * (LINE_BYTES + sizeof(uintptr_t));
}

void mt_heap_cache_forget(MtHeapCache *cache)
{
    for (uint32_t i = 0; cache->numbers && i < cache->line_count; i++)
        cache->numbers[i] = 0;
}

void mt_heap_cache_clear(MtHeapCache *cache)
{
    mt_budget_give_back(cache->lines, bytes_for(cache->line_count));
    cache->lines = NULL;
    cache->line_count = 0;
}

bool mt_heap_cache_start(MtHeapCache *cache)
{
    size_t room = mt_budget_limit() > mt_budget_used() ? mt_budget_limit() - mt_budget_used() : 0;
    uint32_t line_count = USUAL_LINES;
    while (line_count > MIN_LINES && bytes_for(line_count) > room / 3)
        line_count /= 2;
    if (!(cache->lines = mt_budget_take(bytes_for(line_count))))
        return false;
    cache->numbers = (uintptr_t *)&cache->lines[(size_t)line_count * LINE_BYTES];
    cache->line_count = line_count;
    return true;
}

static uint32_t place_of(const MtHeapCache *cache, uintptr_t number)
{
    return number & (cache->line_count - 1);
}

static bool has_line(const MtHeapCache *cache, uintptr_t number)
{
    return cache->numbers[place_of(cache, number)] == number + 1;
}

static void load(MtHeapCache *cache, uintptr_t number, bool is_scattered)
{
    bool reads_ahead = has_line(cache, number - 1) || has_line(cache, number + 1);
    if (is_scattered && !reads_ahead)
        cache->scattered_reads += cache->access->mailbox ? MAILBOX_COST : 1;
    uintptr_t first = number;
    uintptr_t end = number + 1;
    const MtArea *area = mt_layout_area_at(cache->layout, number * LINE_BYTES);
    bool is_safe = area && !area->is_device;
    if (is_safe && (reads_ahead || cache->access->mailbox)) {
        first = number / GROUP_LINES * GROUP_LINES;
        end = first + GROUP_LINES < area->end / LINE_BYTES ? first + GROUP_LINES
                                                           : area->end / LINE_BYTES;
        first = first > area->start / LINE_BYTES ? first : area->start / LINE_BYTES;
    }
    uint8_t *lines = &cache->lines[(size_t)place_of(cache, first) * LINE_BYTES];
    size_t size = (end - first) * LINE_BYTES;
    /* A block lies in the one line, so its page is there. Those around it may not be. */
    if (!is_safe ||
        !mt_access_read(cache->access, first * LINE_BYTES, lines, size, end - first > 1))
        memset(lines, 0, size);
    for (uintptr_t line = first; line < end; line++)
        cache->numbers[place_of(cache, line)] = line + 1;
}

static const uint8_t *find(MtHeapCache *cache, uintptr_t address, bool is_scattered)
{
    uintptr_t number = address / LINE_BYTES;
    if (!has_line(cache, number))
        load(cache, number, is_scattered);
    return &cache->lines[(size_t)place_of(cache, number) * LINE_BYTES + address % LINE_BYTES];
}

const uint8_t *mt_heap_cache_read(MtHeapCache *cache, uintptr_t address, size_t size,
                                  bool is_scattered, uint8_t *spare)
{
    if (address % LINE_BYTES + size <= LINE_BYTES)
        return find(cache, address, is_scattered);
    for (size_t done = 0, step; done < size; done += step) {
        step = LINE_BYTES - (address + done) % LINE_BYTES;
        step = step < size - done ? step : size - done;
        memcpy(&spare[done], find(cache, address + done, is_scattered && !done), step);
    }
    return spare;
}
