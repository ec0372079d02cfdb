#include "collector/model/growth.h"

#include "collector/model/model.h"

static uint64_t held_bytes(const MtProcess *process)
{
    return process->heap_bytes + process->mapped_bytes;
}

static void note_low_point(MtProcess *process)
{
    process->growth.intervals.open.low_bytes = held_bytes(process);
    process->growth.low_stamp++;
    mt_process_next_moment(process);
}

static void add_changes_to_series(MtProcess *process)
{
    MtGrowth *growth = &process->growth;
    /* What a program allocates once, as it starts, needs no series. */
    bool may_split = growth->intervals.closed.count > 1;
    for (uint32_t id = 0; id < process->sites.all.count; id++) {
        MtSite *site = &process->sites.all.items[id];
        size_t bytes = site->low_stamp == growth->low_stamp ? site->low_bytes : site->live_bytes;
        if (bytes != site->counted_bytes &&
            mt_series_add_change(&growth->series, &process->model->stacks, site,
                                 site->counted_bytes, bytes, may_split))
            site->counted_bytes = bytes;
    }
}

static bool make_room(MtGrowth *growth)
{
    uint32_t count = growth->intervals.closed.count;
    if (count < MT_MAX_INTERVALS && mt_array_reserve(&growth->intervals.closed, count + 1))
        return true;
    uint32_t dropped = mt_intervals_merge(&growth->intervals);
    if (dropped != UINT32_MAX)
        mt_series_drop_interval(&growth->series, dropped, count);
    return dropped != UINT32_MAX;
}

void mt_growth_start(MtProcess *process)
{
    process->growth.intervals.start_tick = mt_clock.tick;
    for (uint32_t id = 0; id < process->sites.all.count; id++)
        process->sites.all.items[id].counted_bytes = process->sites.all.items[id].live_bytes;
    note_low_point(process);
}

void mt_growth_advance(MtProcess *process)
{
    if (process->groups == MT_GROUPS_AWAITED)
        return;
    MtGrowth *growth = &process->growth;
    MtIntervals *intervals = &growth->intervals;
    for (unsigned closed = 0;
         mt_clock.tick >= mt_intervals_due_tick(intervals) && make_room(growth); closed++) {
        /* From the second on, the intervals have all seen the sites as they are now. */
        if (closed < 2)
            add_changes_to_series(process);
        mt_series_close(&growth->series, &process->model->stacks, intervals->closed.count);
        mt_interval_add_measures(&intervals->open, process->measures);
        mt_intervals_close(intervals, process->sites.all.count);
        note_low_point(process);
        mt_interval_add_measures(&intervals->open, process->measures);
        mt_process_mark_changed(process, NULL);
    }
}

void mt_growth_add_work(MtProcess *process, uint32_t messages)
{
    MtInterval *open = &process->growth.intervals.open;
    open->work += messages;
    mt_interval_add_measures(open, process->measures);
    if (held_bytes(process) < open->low_bytes)
        note_low_point(process);
}

uint64_t mt_growth_gain_bytes(const MtGrowth *growth)
{
    const MtInterval *all = growth->intervals.closed.items;
    uint64_t gain = 0;
    /* It may have freed everything on its way out, so the highest low point counts. */
    for (uint32_t i = 2; i < growth->intervals.closed.count; i++) {
        const uint64_t rises[] = { all[i].low_bytes - all[1].low_bytes,
                                   all[i].measures[MT_MEASURE_CHARGED] -
                                       all[1].measures[MT_MEASURE_CHARGED] };
        for (size_t j = 0; j < sizeof rises / sizeof *rises; j++)
            gain = (int64_t)rises[j] > (int64_t)gain ? rises[j] : gain;
    }
    return gain;
}

void mt_growth_clear(MtGrowth *growth)
{
    mt_array_clear(&growth->intervals.closed);
    mt_series_clear(&growth->series);
}
