#include "viewer/analysis/growth/windows.h"

enum {
    SHORTENING = 3,
    MIN_IDLE_TICKS = 1000,
    IDLE_FACTOR = 10,    /* A process is idle at this much less work than it did before. */
    BUSY_INTERVALS = 16, /* Over which that earlier work is taken. */
    LATE_FACTOR = 4,     /* A late leak is this much faster than whatever came before it. */
};

static double pace_of_work(const MvInterval *interval)
{
    return (double)interval->work / (double)(interval->floor.end_tick - interval->floor.start_tick);
}

static gboolean was_busy_before(const MvInterval *first, const MvInterval *end, double idle_pace)
{
    guint busy = 0;
    for (const MvInterval *each = MAX(first, end - BUSY_INTERVALS); each < end; each++)
        busy += pace_of_work(each) > IDLE_FACTOR * idle_pace;
    return pace_of_work(end - 1) > IDLE_FACTOR * idle_pace && busy >= BUSY_INTERVALS / 4;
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
        ticks += (double)(end->floor.end_tick - end->floor.start_tick);
        if (was_busy_before(first, end, work / ticks))
            return ticks >= MIN_IDLE_TICKS ? end->floor.start_tick : 0;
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
}

/* Seen from close up, the latest tooth of a sawtooth rises steadily, and so does a cache that is
 * nearly full. What came before tells them from a new leak. */
static gboolean is_new(const MvGrid *grid, const double *whole, const MvGrower *grower,
                       double level)
{
    guint before = MIN((grower->since_tick - grid->start_tick) / grid->width, grid->count);
    double highest = whole[0], deepest_drop = 0;
    for (guint i = 1; i < before; i++) {
        highest = MAX(highest, whole[i]);
        deepest_drop = MAX(deepest_drop, highest - whole[i]);
    }
    guint64 length = MAX(2 * (grower->until_tick - grower->since_tick), 4 * grid->width);
    double earlier = mv_grid_slope(
        grid, whole, grower->since_tick - MIN(length, grower->since_tick), grower->since_tick);
    return level > highest + deepest_drop && (double)grower->gained_bytes > 2 * deepest_drop &&
           (double)grower->bytes_per_hour > LATE_FACTOR * earlier;
}

gboolean mv_windows_judge(const MvWindows *self, guint window, const double *series,
                          const double *whole, MvGrower *out)
{
    const MvGrid *grid = &self->grids[window], *first = &self->grids[0];
    if (!mv_grid_judge(grid, series, out))
        return FALSE;
    /* The trend test passes over a short rest at the end. */
    out->is_idle |= self->idle_tick > out->since_tick &&
                    self->idle_tick + 3 * grid->width <= mv_grid_end(grid) &&
                    mv_grid_slope(grid, series, self->idle_tick + grid->width, G_MAXUINT64) <
                        (double)out->bytes_per_hour / IDLE_FACTOR;
    gboolean has_past = grid->start_tick >= first->start_tick + first->width;
    return !has_past || is_new(first, whole, out,
                               series[(out->until_tick - grid->start_tick) / grid->width - 1]);
}
