#include "viewer/analysis/growth/windows.h"

enum {
    SHORTENING = 3,
    MIN_MISSING_WORK = 30, /* Fewer calls can stay away by chance. */
    MIN_IDLE_TICKS = 1000,
    IDLE_FACTOR = 10,    /* A process is idle at this much less work than it did before. */
    BUSY_INTERVALS = 16, /* Over which that earlier work is taken. */
    LATE_FACTOR = 4,     /* A late leak is this much faster than whatever came before it. */
};

static double ticks_of(const MvInterval *interval)
{
    return (double)(interval->floor.end_tick - interval->floor.start_tick);
}

/* Whether the intervals before `end` had much more work than a rest of `ticks` with `work` in it. A
 * rest that is no longer than the pauses before it is just another pause. */
static gboolean was_busy_before(const MvInterval *first, const MvInterval *end, double work,
                                double ticks)
{
    double busy_work = 0, busy_ticks = 0, pause = 0, longest_pause = 0;
    double least_pace = IDLE_FACTOR * work / ticks + MIN_MISSING_WORK / ticks;
    guint busy = 0;
    for (const MvInterval *each = end;
         each > first && (end - each < BUSY_INTERVALS || busy_ticks < MT_GROWTH_MIN_TICKS);) {
        each--;
        gboolean is_busy = (double)each->work > least_pace * ticks_of(each);
        if (!is_busy && !busy)
            return FALSE;
        busy += is_busy;
        pause = is_busy ? 0 : pause + ticks_of(each);
        longest_pause = MAX(longest_pause, pause);
        busy_work += (double)each->work;
        busy_ticks += ticks_of(each);
    }
    return busy >= BUSY_INTERVALS / 4 && busy_work > least_pace * busy_ticks &&
           ticks > 2 * longest_pause;
}

/* The tick since which the process has been idle, or 0. */
static guint64 find_end_of_load(const MvHistory *history, const MvGrid *whole, guint64 to_tick)
{
    const MvInterval *first = (const MvInterval *)history->intervals->data;
    const MvInterval *end = first + history->intervals->len;
    while (first->floor.start_tick < whole->start_tick)
        first++;
    while (end[-1].floor.end_tick > to_tick)
        end--;
    /* An orderly exit is work too, but no load. */
    end -= whole->ends_with_process;
    double work = 0, ticks = 0;
    for (end--; end - first >= BUSY_INTERVALS / 4; end--) {
        work += (double)end->work;
        ticks += ticks_of(end);
        if (ticks >= MIN_IDLE_TICKS && was_busy_before(first, end, work, ticks))
            return end->floor.start_tick;
    }
    return 0;
}

static void add_ends(MvWindows *self, const GArray *intervals, guint64 from_tick, MvGrid like,
                     guint64 to_tick)
{
    guint limit = MIN(self->count + MV_MAX_WINDOWS / 2, MV_MAX_WINDOWS);
    for (guint64 length = to_tick - from_tick; length >= MT_GROWTH_MIN_TICKS && self->count < limit;
         length /= SHORTENING) {
        MvGrid grid = mv_grid_lay(intervals, to_tick - length, to_tick);
        grid.ends_with_process = like.ends_with_process;
        grid.is_idle = like.is_idle;
        if (mv_grid_is_long_enough(&grid))
            self->grids[self->count++] = grid;
    }
}

void mv_windows_lay(MvWindows *self, const GArray *intervals, const MvHistory *history,
                    guint64 from_tick, guint64 to_tick, gboolean ends_with_process)
{
    MvGrid whole = mv_grid_lay(intervals, from_tick, to_tick);
    whole.ends_with_process = ends_with_process;
    *self = (MvWindows){ 0 };
    if (!mv_grid_is_long_enough(&whole))
        return;
    gsize size = g_array_get_element_size((GArray *)intervals);
    guint64 end_tick =
        MIN(to_tick, ((const MvFloor *)&intervals->data[(intervals->len - 1) * size])->end_tick);
    self->grids[self->count++] = whole;
    add_ends(self, intervals, end_tick - (end_tick - whole.start_tick) / SHORTENING, whole,
             end_tick);
    self->idle_tick = history && history->adds_up ? find_end_of_load(history, &whole, end_tick) : 0;
    if (self->idle_tick)
        add_ends(self, intervals, whole.start_tick, (MvGrid){ .is_idle = TRUE }, self->idle_tick);
    for (guint i = 0; history && i < self->count; i++)
        mv_grid_choose(&self->grids[i], history, self->ticks[i]);
}

void mv_windows_add(const MvWindows *self, guint window, const MvHistory *history,
                    const MvSiteSeries *series, double *sum)
{
    if (!history->adds_up) {
        mv_grid_add(&self->grids[window], series->floors, sum);
        return;
    }
    if (!series->floors->len)
        return;
    const MvFloor *next = (const MvFloor *)series->floors->data, *end = next + series->floors->len;
    double value = 0;
    for (guint cell = 0; cell < self->grids[window].count; cell++) {
        for (; next < end && next->start_tick <= self->ticks[window][cell]; next++)
            value = (double)(gint64)next->bytes;
        sum[cell] += value;
    }
}

double mv_find_deepest_drop(const double *series, guint count)
{
    double highest = series[0], deepest = 0;
    for (guint i = 1; i < count; i++) {
        highest = MAX(highest, series[i]);
        deepest = MAX(deepest, highest - series[i]);
    }
    return deepest;
}

/* Each longer window shows swings of another length, so all of them count. */
gboolean mv_windows_is_new(const MvWindows *self, guint window, MvSeriesReader *read,
                           gconstpointer context, const MvGrower *rise)
{
    const MvGrid *own = &self->grids[window];
    double series[MV_TREND_MAX_POINTS], earlier_rate = 0;
    read(context, window, series);
    guint first = (rise->since_tick - own->start_tick) / own->width - 1;
    double level = series[(rise->until_tick - own->start_tick) / own->width - 1];
    double gain = level - series[first],
           rate = mv_grid_slope(own, series, rise->since_tick, rise->until_tick);
    guint64 length = 2 * (rise->until_tick - rise->since_tick);
    for (guint other = 0; other <= window; other++) {
        const MvGrid *grid = &self->grids[other];
        if (grid->start_tick + 2 * grid->width > rise->since_tick || !read(context, other, series))
            continue;
        guint before = MIN((rise->since_tick - grid->start_tick) / grid->width, grid->count);
        double highest = series[0], deepest_drop = mv_find_deepest_drop(series, before);
        for (guint i = 1; i < before; i++)
            highest = MAX(highest, series[i]);
        if (level <= highest + deepest_drop || gain <= 2 * deepest_drop)
            return FALSE;
        guint64 back = MIN(MAX(length, 4 * grid->width), rise->since_tick);
        if (!other || grid->start_tick + back <= rise->since_tick)
            earlier_rate = mv_grid_slope(grid, series, rise->since_tick - back, rise->since_tick);
    }
    return rate > LATE_FACTOR * earlier_rate && rate > (double)rise->bytes_per_hour / LATE_FACTOR;
}

gboolean mv_windows_judge(const MvWindows *self, guint window, const double *series,
                          MvSeriesReader *read, gconstpointer context, MvGrower *out)
{
    const MvGrid *grid = &self->grids[window], *first = &self->grids[0];
    if (!mv_grid_judge(grid, series, out))
        return FALSE;
    /* The trend test passes over a short rest at the end. */
    out->is_idle |= self->idle_tick > out->since_tick &&
                    self->idle_tick + 3 * grid->width <= mv_grid_end(grid) &&
                    mv_grid_slope(grid, series, self->idle_tick + grid->width, G_MAXUINT64) <
                        (double)out->bytes_per_hour / IDLE_FACTOR;
    /* A window that ends with the load tells its rate better. */
    if (out->is_idle && !grid->is_idle && self->grids[self->count - 1].is_idle)
        return FALSE;
    /* Seen from close up, the latest tooth of a sawtooth rises steadily, and so does a cache that
     * is nearly full. */
    gboolean has_past = grid->start_tick >= first->start_tick + first->width;
    return !has_past || mv_windows_is_new(self, window, read, context, out);
}
