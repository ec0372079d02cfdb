#include "viewer/analysis/growth/grid.h"

#include <math.h>

enum {
    TEARDOWN_SHARE = 8, /* An orderly exit may spend an eighth of the run freeing everything. */
    /* A cache can take minutes to fill, so no shorter record makes a leak certain. */
    HIGH_CONFIDENCE_TICKS = 10 * 60 * MT_TICKS_PER_SECOND,
};

MvGrid mv_grid_lay(const GArray *intervals, guint64 from_tick, guint64 to_tick)
{
    guint64 start = G_MAXUINT64, end = 0, width = 0, anchor = 0;
    gsize size = g_array_get_element_size((GArray *)intervals);
    for (guint i = 0; i < intervals->len; i++) {
        const MvFloor *interval = (const MvFloor *)&intervals->data[i * size];
        if (interval->start_tick < from_tick || interval->end_tick > to_tick)
            continue;
        start = MIN(start, interval->start_tick);
        end = interval->end_tick;
        if (end - interval->start_tick >= width) {
            anchor = interval->start_tick;
            width = end - anchor;
        }
    }
    if (!width)
        return (MvGrid){ 0 };
    start += (anchor - start) % width;
    while ((end - start) / width > MV_TREND_MAX_POINTS)
        width *= 2;
    return (MvGrid){ start, width, .count = (end - start) / width };
}

gboolean mv_grid_is_long_enough(const MvGrid *self)
{
    return self->count >= MV_TREND_MIN_POINTS && self->count * self->width >= MT_GROWTH_MIN_TICKS;
}

void mv_grid_add(const MvGrid *self, const GArray *floors, double *series)
{
    if (!floors->len)
        return;
    const MvFloor *first = (const MvFloor *)floors->data, *end = first + floors->len;
    for (guint i = 0; i < self->count; i++) {
        guint64 covered = self->start_tick + i * self->width, limit = covered + self->width;
        guint64 least = G_MAXUINT64;
        while (first < end && first->end_tick <= covered)
            first++;
        for (const MvFloor *next = first;
             next < end && next->start_tick <= covered && covered < limit; next++) {
            least = MIN(least, next->bytes);
            covered = next->end_tick;
        }
        series[i] += covered >= limit ? (double)least : 0;
    }
}

/* The cell in which an interval starts, or `count` if it is outside. */
static guint find_cell(const MvGrid *self, const MvInterval *interval)
{
    guint64 tick = interval->floor.start_tick;
    return tick < self->start_tick || tick >= mv_grid_end(self)
               ? self->count
               : (tick - self->start_tick) / self->width;
}

void mv_grid_choose(const MvGrid *self, const MvHistory *history, guint64 *ticks)
{
    const MvInterval *lowest[MV_TREND_MAX_POINTS] = { 0 };
    const MvInterval *all = (const MvInterval *)history->intervals->data;
    for (guint i = 0; i < history->intervals->len; i++) {
        guint cell = find_cell(self, &all[i]);
        if (cell < self->count && (!lowest[cell] || all[i].floor.bytes < lowest[cell]->floor.bytes))
            lowest[cell] = &all[i];
    }
    for (guint cell = 0; cell < self->count; cell++)
        ticks[cell] =
            lowest[cell] ? lowest[cell]->floor.start_tick : self->start_tick + cell * self->width;
}

gboolean mv_grid_read_measure(const MvGrid *self, const MvHistory *history, MtMeasure measure,
                              double *out)
{
    guint64 least[MV_TREND_MAX_POINTS + 1] = { 0 }, previous = 0;
    for (guint i = 0; i < history->intervals->len; i++) {
        const MvInterval *interval = &g_array_index(history->intervals, MvInterval, i);
        guint64 *cell = &least[find_cell(self, interval)], reading = interval->measures[measure];
        *cell = reading && (!*cell || reading < *cell) ? reading : *cell;
    }
    guint known = 0;
    for (guint cell = self->count; cell--;) {
        known += least[cell] != 0;
        previous = least[cell] ? least[cell] : previous;
    }
    for (guint cell = 0; cell < self->count; cell++) {
        previous = least[cell] ? least[cell] : previous;
        out[cell] = (double)previous - (previous != 0);
    }
    return known > self->count / 2;
}

double mv_grid_slope(const MvGrid *self, const double *series, guint64 from_tick, guint64 to_tick)
{
    guint first =
        (CLAMP(from_tick, self->start_tick, mv_grid_end(self)) - self->start_tick) / self->width;
    guint end =
        (CLAMP(to_tick, self->start_tick, mv_grid_end(self)) - self->start_tick) / self->width;
    double middle = (first + end - 1.0) / 2, moment = 0, spread = 0;
    for (guint i = first; i < end; i++) {
        moment += (i - middle) * (series[i] - series[first]);
        spread += (i - middle) * (i - middle);
    }
    return spread > 0 ? moment / spread * MV_TICKS_PER_HOUR / (double)self->width : 0;
}

static guint leave_out_teardown(const double *series, guint count)
{
    guint highest = count - 1;
    for (guint i = count - 1; i >= MAX(count - count / TEARDOWN_SHARE - 1, MV_TREND_MIN_POINTS);
         i--)
        highest = series[i] > series[highest] ? i : highest;
    while (highest + 1 < count && series[highest + 1] == series[highest])
        highest++;
    return highest + 1;
}

gboolean mv_grid_judge(const MvGrid *self, const double *series, MvGrower *out)
{
    guint count = self->ends_with_process ? leave_out_teardown(series, self->count) : self->count;
    MvTrend trend;
    if (!mv_trend_find(series, count, &trend))
        return FALSE;
    double rate = MAX(round(trend.slope * MV_TICKS_PER_HOUR / (double)self->width), 1);
    out->bytes_per_hour = (guint64)MIN(rate, 0x1p62);
    out->bytes = mv_round_rate(series[count - 1]);
    out->since_tick = self->start_tick + trend.start * self->width;
    out->until_tick = self->start_tick + count * self->width;
    out->gained_bytes = mv_round_rate(series[count - 1] - series[trend.start - 1]);
    out->is_idle = self->is_idle;
    out->rises = trend.rises;
    out->confidence = trend.confidence;
    if ((count - trend.start) * self->width < HIGH_CONFIDENCE_TICKS)
        out->confidence = MIN(out->confidence, MV_CONFIDENCE_MEDIUM);
    for (guint i = 0; i < MV_CURVE_POINTS; i++) {
        guint point = i * (count - 1) / (MV_CURVE_POINTS - 1);
        out->curve[i] = (float)series[point];
    }
    return TRUE;
}
