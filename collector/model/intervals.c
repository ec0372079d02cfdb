#include "collector/model/intervals.h"

#include "collector/base/clock.h"

#include <string.h>

enum {
    OPEN_SHARE = 2048, /* A new interval is at most this share of the process's life. */
    CATCH_UP_SHARE =
        128, /* The same for one that fills a time in which the collector did not run. */
    SITES_PER_SHORTEST = 200 * MT_SHORTEST_INTERVAL_TICKS,
    /* Merging aims at this many intervals over the life, over any age, and over all the work. */
    PER_LIFE = 96,
    PER_AGE = 16,
    PER_WORK = 32,
    COST_BITS = 16,
};

void mt_interval_add_measures(MtInterval *interval, const uint64_t measures[MT_MEASURES])
{
    for (unsigned i = 0; i < MT_MEASURES; i++) {
        if (measures[i] && (!interval->measures[i] || measures[i] < interval->measures[i]))
            interval->measures[i] = measures[i];
    }
}

static uint8_t choose_width_bits(const MtIntervals *intervals, uint32_t site_count)
{
    uint64_t age = (mt_clock.tick - intervals->start_tick) / MT_SHORTEST_INTERVAL_TICKS;
    uint64_t behind = age - intervals->length;
    uint64_t widest = behind < age / CATCH_UP_SHARE ? behind : age / CATCH_UP_SHARE;
    if (widest < age / OPEN_SHARE)
        widest = age / OPEN_SHARE;
    if (widest < site_count / SITES_PER_SHORTEST)
        widest = site_count / SITES_PER_SHORTEST;
    /* It starts at a multiple of its width, so that it can merge with a neighbour later. */
    uint8_t bits = 0;
    while (2ULL << bits <= widest && !(intervals->length >> bits & 1))
        bits++;
    return bits;
}

void mt_intervals_close(MtIntervals *intervals, uint32_t site_count)
{
    intervals->open.site_count = site_count;
    mt_mark_changed(&intervals->open.epoch);
    intervals->closed.items[intervals->closed.count++] = intervals->open;
    intervals->length += 1ULL << intervals->open.width_bits;
    intervals->open = (MtInterval){ .width_bits = choose_width_bits(intervals, site_count) };
}

static uint64_t larger(uint64_t first, uint64_t second)
{
    return first > second ? first : second;
}

/* Returns the first of the two, or UINT32_MAX. The latest interval never merges. */
static uint32_t find_cheapest_pair(const MtIntervals *intervals)
{
    const MtInterval *all = intervals->closed.items;
    uint64_t all_work = 1;
    for (uint32_t i = 0; i < intervals->closed.count; i++)
        all_work += all[i].work;
    uint32_t cheapest = UINT32_MAX;
    uint64_t lowest_cost = UINT64_MAX;
    uint64_t start = 0;
    for (uint32_t i = 0; i + 2 < intervals->closed.count; start += 1ULL << all[i++].width_bits) {
        uint64_t width = 2ULL << all[i].width_bits;
        if (all[i + 1].width_bits != all[i].width_bits || (start & (width - 1)))
            continue;
        uint64_t cost = larger((width * PER_LIFE << COST_BITS) / intervals->length,
                               (width * PER_AGE << COST_BITS) / (intervals->length - start));
        cost = larger(cost, ((all[i].work + all[i + 1].work) * PER_WORK << COST_BITS) / all_work);
        if (cost < lowest_cost) {
            lowest_cost = cost;
            cheapest = i;
        }
    }
    return cheapest;
}

uint32_t mt_intervals_merge(MtIntervals *intervals)
{
    uint32_t position = find_cheapest_pair(intervals);
    if (position == UINT32_MAX)
        return position;
    MtInterval *first = &intervals->closed.items[position];
    MtInterval *second = first + 1;
    bool keeps_second = second->low_bytes < first->low_bytes;
    if (keeps_second)
        first->low_bytes = second->low_bytes;
    first->work += second->work;
    mt_interval_add_measures(first, second->measures);
    first->site_count = second->site_count;
    first->epoch = second->epoch;
    first->width_bits++;
    memmove(second, second + 1, (--intervals->closed.count - position - 1) * sizeof *second);
    return position + !keeps_second;
}
