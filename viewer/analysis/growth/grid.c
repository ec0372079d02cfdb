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
    for (guint i = 0; i < intervals->len; i++) {
        const MvFloor *interval = &g_array_index(intervals, MvFloor, i);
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
    return (MvGrid){ start, width, (end - start) / width };
}

gboolean mv_grid_is_long_enough(const MvGrid *self)
{
    return self->count >= MV_TREND_MIN_POINTS &&
           self->count * self->width >= (guint64)MV_GROWTH_MIN_SECONDS * MT_TICKS_PER_SECOND;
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

gboolean mv_grid_judge(const MvGrid *self, const double *series, gboolean ends_with_process,
                       MvGrower *out)
{
    guint count = ends_with_process ? leave_out_teardown(series, self->count) : self->count;
    MvTrend trend;
    if (!mv_trend_find(series, count, &trend))
        return FALSE;
    double rate = MAX(round(trend.slope * MV_TICKS_PER_HOUR / (double)self->width), 1);
    out->bytes_per_hour = (guint64)MIN(rate, 0x1p62);
    out->bytes = (guint64)MIN(series[count - 1], 0x1p62);
    out->since_tick = self->start_tick + trend.start * self->width;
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
