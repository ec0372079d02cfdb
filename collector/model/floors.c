#include "collector/model/floors.h"

#include "collector/base/clock.h"

#include <string.h>

enum {
    FIRST_WIDTH_TICKS = 250,
    SITES_PER_TICK = 200, /* Closing an interval visits every site, so many sites widen it. */
    MAX_REPLACEMENTS = 256,
};

void mt_floors_init(MtFloors *floors, uint64_t start_tick)
{
    *floors = (MtFloors){ .start_tick = start_tick, .width_ticks = FIRST_WIDTH_TICKS };
}

static void merge_pairs(MtFloors *floors)
{
    floors->count /= 2;
    floors->width_ticks *= 2;
    for (uint32_t i = 0; i < floors->count; i++)
        floors->epochs[i] = floors->epochs[2 * i + 1];
    for (uint32_t series = 0; series < floors->series.count; series++) {
        size_t *bytes = floors->series.items[series].bytes;
        for (uint32_t i = 0; i < floors->count; i++)
            bytes[i] = bytes[2 * i] < bytes[2 * i + 1] ? bytes[2 * i] : bytes[2 * i + 1];
    }
}

static size_t floor_of(const MtSite *site)
{
    return site->floor_bytes < site->live_bytes ? site->floor_bytes : site->live_bytes;
}

static MtFloorSeries *find_lightest(const MtFloors *floors)
{
    MtFloorSeries *lightest = floors->series.items;
    for (uint32_t i = 1; i < floors->series.count; i++) {
        if (floors->series.items[i].bytes[floors->count] < lightest->bytes[floors->count])
            lightest = &floors->series.items[i];
    }
    return lightest;
}

static void start_series(MtFloors *floors, MtFloorSeries *series, MtSites *sites, uint32_t id)
{
    memset(series, 0, sizeof *series);
    series->site = id;
    series->bytes[floors->count] = floor_of(&sites->all.items[id]);
    sites->all.items[id].has_series = true;
}

static void close_interval(MtFloors *floors, MtSites *sites)
{
    for (uint32_t i = 0; i < floors->series.count; i++) {
        MtFloorSeries *series = &floors->series.items[i];
        series->bytes[floors->count] = floor_of(&sites->all.items[series->site]);
    }
    MtFloorSeries *lightest = NULL;
    unsigned replacements = 0;
    for (uint32_t id = 0; id < sites->all.count; id++) {
        MtSite *site = &sites->all.items[id];
        size_t bytes = site->has_series ? 0 : floor_of(site);
        if (bytes && floors->series.count < MT_MAX_FLOOR_SERIES) {
            MtFloorSeries *series = mt_array_push(&floors->series);
            if (series)
                start_series(floors, series, sites, id);
        } else if (bytes && replacements < MAX_REPLACEMENTS) {
            lightest = lightest ? lightest : find_lightest(floors);
            /* The margin keeps two sites of one size from taking turns. */
            if (bytes / 2 > lightest->bytes[floors->count]) {
                sites->all.items[lightest->site].has_series = false;
                start_series(floors, lightest, sites, id);
                lightest = NULL;
                replacements++;
            }
        }
        site->floor_bytes = site->live_bytes;
    }
    mt_mark_changed(&floors->epochs[floors->count++]);
}

bool mt_floors_advance(MtFloors *floors, MtSites *sites)
{
    bool advanced = false;
    while (mt_clock.tick >= floors->start_tick + (floors->count + 1) * floors->width_ticks) {
        close_interval(floors, sites);
        advanced = true;
        if (floors->count == MT_FLOOR_INTERVALS ||
            (floors->count % 2 == 0 && sites->all.count / SITES_PER_TICK > floors->width_ticks))
            merge_pairs(floors);
    }
    return advanced;
}

void mt_floors_keep_heaviest(MtFloors *floors, uint32_t count)
{
    MtFloorSeries *kept = mt_budget_take(count * sizeof *kept);
    if (!kept)
        return;
    MtFloorSeries *all = floors->series.items;
    uint32_t last = floors->count - 1;
    for (uint32_t i = 0; i < count; i++) {
        MtFloorSeries *heaviest = &all[i];
        for (MtFloorSeries *other = heaviest; other < &all[floors->series.count]; other++) {
            if (other->bytes[last] > heaviest->bytes[last])
                heaviest = other;
        }
        kept[i] = *heaviest;
        *heaviest = all[i];
    }
    mt_array_clear(&floors->series);
    floors->series.items = kept;
    floors->series.count = floors->series.capacity = count;
}
