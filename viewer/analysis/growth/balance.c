#include "viewer/analysis/growth/balance.h"

enum {
    /* A process touches a few more pages now and then, for a long time. */
    NOTABLE_BYTES = 256 << 10,
    NOTABLE_SHARE = 5, /* A cause is a finding from this part of the whole on. */
};

static const MtMeasure measures[MV_CAUSES] = {
    [MV_CAUSE_ALLOCATOR] = MT_MEASURE_ALLOCATOR,
    [MV_CAUSE_MAPPINGS] = MT_MEASURE_MAPPINGS,
    [MV_CAUSE_THREAD_STACKS] = MT_MEASURE_THREAD_STACKS,
    [MV_CAUSE_MAIN_STACK] = MT_MEASURE_MAIN_STACK,
    [MV_CAUSE_SHARED] = MT_MEASURE_SHARED,
};

MvCause mv_cause_of_kind(MtSiteKind kind)
{
    if (mt_site_kind(kind)->adds_to_heap)
        return MV_CAUSE_HEAP;
    if (mt_site_kind(kind)->is_mapped)
        return kind == MT_SITE_SHARED ? MV_CAUSE_SHARED : MV_CAUSE_MAPPINGS;
    return kind == MT_SITE_THREAD_STACK ? MV_CAUSE_THREAD_STACKS
           : kind == MT_SITE_MAIN_STACK ? MV_CAUSE_MAIN_STACK
                                        : MV_CAUSES;
}

gboolean mv_judge_measure(const MvGrowthSearch *search, MtMeasure measure, MvGrower *out,
                          guint *window)
{
    double whole[MV_TREND_MAX_POINTS], series[MV_TREND_MAX_POINTS];
    const MvWindows *windows = &search->windows;
    gboolean is_count = measure == MT_MEASURE_DESCRIPTORS || measure == MT_MEASURE_THREADS;
    mv_grid_read_measure(&windows->grids[0], search->history, measure, whole);
    for (*window = 0; *window < windows->count; ++*window) {
        *out = (MvGrower){ 0 };
        if (mv_grid_read_measure(&windows->grids[*window], search->history, measure, series) &&
            mv_windows_judge(windows, *window, series, whole, out) &&
            (is_count || out->gained_bytes >= NOTABLE_BYTES))
            return TRUE;
    }
    return FALSE;
}

static double find_lowest(const double *series, guint first, guint end)
{
    double lowest = series[first];
    for (guint i = first; i < end; i++)
        lowest = MIN(lowest, series[i]);
    return lowest;
}

void mv_balance_note_rise(MvBalance *self, const double *series, guint count)
{
    guint eighth = count / 8;
    double early = find_lowest(series, 2 * eighth, 3 * eighth);
    double late = find_lowest(series, count - 3 * eighth, count - 2 * eighth);
    double last = find_lowest(series, count - eighth, count);
    gboolean has_risen = last - early >= MAX(NOTABLE_BYTES, early / 50);
    self->state = has_risen ? MV_CHARGE_UNSTEADY : MV_CHARGE_FLAT;
    self->rise_bytes = has_risen ? mv_round_rate(last - early) : 0;
    self->is_still_rising =
        has_risen && last - late >= (last - early) / 8 && late - early >= (last - early) / 8;
}

static double find_heap_rate(const MvGrowthSearch *search, const MvGrid *grid,
                             const MvGrower *trend)
{
    const MvInterval *chosen[MV_TREND_MAX_POINTS];
    double sum[MV_TREND_MAX_POINTS] = { 0 };
    mv_grid_choose(grid, search->history, chosen);
    for (guint i = 0; i < search->history->series->len; i++) {
        const MvSiteSeries *series = search->history->series->pdata[i];
        for (guint cell = 0; mt_site_kind(series->kind)->adds_to_heap && cell < grid->count; cell++)
            sum[cell] +=
                (double)mv_history_value(search->history, series, chosen[cell]->floor.start_tick);
    }
    return mv_grid_slope(grid, sum, trend->since_tick, trend->until_tick);
}

static gboolean measure_causes(const MvGrowthSearch *search, const MvGrid *grid,
                               const MvGrower *trend, double *rates)
{
    double series[MV_TREND_MAX_POINTS];
    mv_grid_read_measure(grid, search->history, MT_MEASURE_CHARGED, series);
    /* The trend leaves out single steps, and a line through the points does not. */
    double whole = mv_grid_slope(grid, series, trend->since_tick, trend->until_tick);
    for (MvCause cause = MV_CAUSE_ALLOCATOR; cause < MV_CAUSE_UNEXPLAINED; cause++) {
        if (whole <= 0 || !mv_grid_read_measure(grid, search->history, measures[cause], series))
            return FALSE;
        rates[cause] = mv_grid_slope(grid, series, trend->since_tick, trend->until_tick) *
                       (double)trend->bytes_per_hour / whole;
    }
    rates[MV_CAUSE_HEAP] =
        CLAMP(find_heap_rate(search, grid, trend), 0, MAX(rates[MV_CAUSE_ALLOCATOR], 0));
    rates[MV_CAUSE_ALLOCATOR] -= rates[MV_CAUSE_HEAP];
    return TRUE;
}

/* Each cause takes what its growers may cost, those first whose cost is surest. */
static void estimate_causes(double rest, double heap_rate, const double *costs, double *rates)
{
    static const MvCause order[] = { MV_CAUSE_HEAP,   MV_CAUSE_ALLOCATOR, MV_CAUSE_MAIN_STACK,
                                     MV_CAUSE_SHARED, MV_CAUSE_MAPPINGS,  MV_CAUSE_THREAD_STACKS };
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        double cost = order[i] == MV_CAUSE_HEAP ? MAX(heap_rate, costs[order[i]]) : costs[order[i]];
        rates[order[i]] = MIN(cost, rest);
        rest -= rates[order[i]];
    }
}

static void sum_costs(const GArray *growers, double *costs)
{
    for (guint i = 0; i < growers->len; i++) {
        const MvGrower *grower = &g_array_index(growers, MvGrower, i);
        MvCause cause = mv_cause_of_kind(grower->kind);
        guint64 own = cause == MV_CAUSE_HEAP ? MIN(grower->bytes_per_hour, grower->charged_per_hour)
                                             : grower->charged_per_hour;
        if (cause < MV_CAUSES)
            costs[cause] += (double)own;
        costs[MV_CAUSE_ALLOCATOR] += (double)(grower->charged_per_hour - own);
    }
}

/* Most of a thread's stack is never touched, so its size says little about its cost. */
static void correct_thread_stacks(GArray *growers, double cost, double rate)
{
    for (guint i = 0; rate > 0 && cost > 2 * rate && i < growers->len; i++) {
        MvGrower *grower = &g_array_index(growers, MvGrower, i);
        if (grower->kind == MT_SITE_THREAD_STACK)
            mv_grower_scale(grower, rate / cost);
    }
}

static void add_open_causes(const MvBalance *self, const double *rates, const double *costs,
                            GArray *growers)
{
    double open[MV_CAUSES];
    for (MvCause cause = 0; cause < MV_CAUSES; cause++)
        open[cause] = rates[cause] - costs[cause];
    /* Allocators round in different ways, and a shared mapping is a mapping too. */
    open[MV_CAUSE_ALLOCATOR] +=
        MIN(open[MV_CAUSE_HEAP], 0) - (costs[MV_CAUSE_HEAP] + costs[MV_CAUSE_ALLOCATOR]) / 4;
    open[MV_CAUSE_SHARED] += MIN(open[MV_CAUSE_MAPPINGS], 0);
    double whole = (double)self->trend.bytes_per_hour;
    for (MvCause cause = 0; cause < MV_CAUSES; cause++) {
        if (open[cause] < whole / NOTABLE_SHARE)
            continue;
        MvGrower grower = self->trend;
        grower.cause = cause;
        grower.kind = MT_SITE_KINDS;
        mv_grower_scale(&grower, MIN(open[cause] / whole, 1));
        grower.bytes = grower.gained_bytes;
        if (grower.gained_bytes >= NOTABLE_BYTES / 2)
            g_array_append_val(growers, grower);
    }
}

void mv_balance_init(MvBalance *self, const MvGrowthSearch *search, GArray *growers)
{
    *self = (MvBalance){ .state = MV_CHARGE_UNMEASURED };
    guint window;
    if (!mv_judge_measure(search, MT_MEASURE_CHARGED, &self->trend, &window)) {
        double series[MV_TREND_MAX_POINTS];
        const MvGrid *whole = &search->windows.grids[0];
        if (mv_grid_read_measure(whole, search->history, MT_MEASURE_CHARGED, series))
            mv_balance_note_rise(self, series, whole->count);
        return;
    }
    const MvGrid *grid = &search->windows.grids[window];
    self->state = MV_CHARGE_GROWS;
    self->trend.charged_per_hour = self->trend.bytes_per_hour;
    double rates[MV_CAUSES] = { 0 }, costs[MV_CAUSES] = { 0 };
    sum_costs(growers, costs);
    self->is_estimate = !measure_causes(search, grid, &self->trend, rates);
    if (self->is_estimate)
        estimate_causes((double)self->trend.bytes_per_hour,
                        find_heap_rate(search, grid, &self->trend), costs, rates);
    gint64 rest = (gint64)self->trend.bytes_per_hour;
    for (MvCause cause = 0; cause < MV_CAUSE_UNEXPLAINED; cause++)
        rest -= self->causes[cause] = (gint64)CLAMP(rates[cause], -0x1p58, 0x1p58);
    rates[MV_CAUSE_UNEXPLAINED] = (double)(self->causes[MV_CAUSE_UNEXPLAINED] = rest);
    correct_thread_stacks(growers, costs[MV_CAUSE_THREAD_STACKS], rates[MV_CAUSE_THREAD_STACKS]);
    add_open_causes(self, rates, costs, growers);
}
