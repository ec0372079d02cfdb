#include "viewer/analysis/growth/balance.h"

enum {
    /* A process touches a few more pages now and then, for a long time. */
    NOTABLE_BYTES = 256 << 10,
    COVERED_SHARE = 4,
    MIN_SLOPE_CELLS = 8,
    LEAST_TOUCHED_SHARE = 1024, /* Two pages of a stack of 8 MiB. */
};

static const MtMeasure measures[MV_CAUSES] = {
    [MV_CAUSE_ALLOCATOR] = MT_MEASURE_ALLOCATOR,
    [MV_CAUSE_MAPPINGS] = MT_MEASURE_MAPPINGS,
    [MV_CAUSE_THREAD_STACKS] = MT_MEASURE_THREAD_STACKS,
    [MV_CAUSE_MAIN_STACK] = MT_MEASURE_MAIN_STACK,
    [MV_CAUSE_SHARED] = MT_MEASURE_SHARED,
};

MtMeasure mv_measure_of_cause(MvCause cause)
{
    return measures[cause];
}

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

/* Fills in one of a family of series for a window, or returns FALSE if it is unknown there. */
typedef gboolean Reader(const MvGrowthSearch *search, const MvGrid *grid, guint which, double *out);

typedef struct {
    const MvGrowthSearch *search;
    Reader *read;
    guint which;
} Choice;

static gboolean read_choice(gconstpointer context, guint window, double *out)
{
    const Choice *choice = context;
    return choice->read(choice->search, &choice->search->windows.grids[window], choice->which, out);
}

static gboolean read_measure(const MvGrowthSearch *search, const MvGrid *grid, guint measure,
                             double *out)
{
    return mv_grid_read_measure(grid, search->history, measure, out);
}

static gboolean judge(const MvGrowthSearch *search, Reader *read, guint which, guint64 least_gain,
                      MvGrower *out, guint *window)
{
    double series[MV_TREND_MAX_POINTS];
    const Choice choice = { search, read, which };
    for (*window = 0; *window < search->windows.count; ++*window) {
        *out = (MvGrower){ 0 };
        if (read_choice(&choice, *window, series) &&
            mv_windows_judge(&search->windows, *window, series, read_choice, &choice, out) &&
            out->gained_bytes >= least_gain && out->rises >= MV_MIN_SUM_RISES)
            return TRUE;
    }
    return FALSE;
}

gboolean mv_judge_measure(const MvGrowthSearch *search, MtMeasure measure, MvGrower *out)
{
    gboolean is_count = measure == MT_MEASURE_DESCRIPTORS || measure == MT_MEASURE_THREADS;
    return judge(search, read_measure, measure, is_count ? 0 : NOTABLE_BYTES, out, &(guint){ 0 });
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

/* What the sites of one cause hold, from an arbitrary level. `grid` is one of the windows. */
static void read_sites(const MvGrowthSearch *search, const MvGrid *grid, MvCause cause, double *out)
{
    memset(out, 0, grid->count * sizeof *out);
    for (guint i = 0; i < search->history->series->len; i++) {
        const MvSiteSeries *series = search->history->series->pdata[i];
        if (mv_cause_of_kind(series->kind) == cause)
            mv_windows_add(&search->windows, grid - search->windows.grids, search->history, series,
                           out);
    }
}

static void subtract(double *series, const double *part, guint count)
{
    for (guint i = 0; i < count; i++)
        series[i] -= part[i];
}

/* Subtracts the heap's highest level so far, since an allocator seldom gives pages back. */
static void subtract_heap(const MvGrowthSearch *search, const MvGrid *grid, double *series)
{
    double heap[MV_TREND_MAX_POINTS];
    read_sites(search, grid, MV_CAUSE_HEAP, heap);
    /* The history has only low points. The samples also know the peaks between them. */
    const GArray *samples = search->process->samples;
    double highest = heap[0];
    for (guint i = 0, next = 0; i < grid->count; i++) {
        for (; next < samples->len; next++) {
            const MvMemorySample *sample = &g_array_index(samples, MvMemorySample, next);
            if (sample->tick > grid->start_tick + i * grid->width)
                break;
            highest = MAX(highest, (double)sample->heap_max_bytes);
        }
        heap[i] = highest = MAX(highest, heap[i]);
    }
    subtract(series, heap, grid->count);
}

/* What the kernel charges under a cause. The allocator's is beyond the heap's blocks. Where pages
 * cannot be told apart, all but what the sites hold is not explained. */
static gboolean read_cause(const MvGrowthSearch *search, const MvGrid *grid, guint cause,
                           double *out)
{
    double part[MV_TREND_MAX_POINTS];
    gboolean is_known = read_measure(
        search, grid, cause == MV_CAUSE_UNEXPLAINED ? MT_MEASURE_CHARGED : measures[cause], out);
    if (cause == MV_CAUSE_ALLOCATOR && is_known)
        subtract_heap(search, grid, out);
    for (MvCause other = MV_CAUSE_ALLOCATOR;
         is_known && cause == MV_CAUSE_UNEXPLAINED && other < cause; other++) {
        if (read_measure(search, grid, measures[other], part)) {
            subtract(out, part, grid->count);
        } else if (other == MV_CAUSE_ALLOCATOR) {
            subtract_heap(search, grid, out);
        } else if (other != MV_CAUSE_THREAD_STACKS) {
            read_sites(search, grid, other, part);
            subtract(out, part, grid->count);
        }
    }
    return is_known;
}

/* Where thread stacks are part of what is not explained, a pool of threads makes that swing. How
 * much it swings with their number tells what one thread costs. */
static void subtract_threads(const MvGrowthSearch *search, const MvGrid *grid, double *series)
{
    double threads[MV_TREND_MAX_POINTS], together = 0, alone = 0;
    read_measure(search, grid, MT_MEASURE_THREADS, threads);
    for (guint i = 2; i < grid->count; i++) {
        double swing = threads[i] - 2 * threads[i - 1] + threads[i - 2];
        together += swing * (series[i] - 2 * series[i - 1] + series[i - 2]);
        alone += swing * swing;
    }
    for (guint i = 0; alone > grid->count && together > 0 && i < grid->count; i++)
        series[i] -= together / alone * threads[i];
}

static gboolean knows_pages(const MvGrowthSearch *search)
{
    double series[MV_TREND_MAX_POINTS];
    return read_measure(search, &search->windows.grids[0], MT_MEASURE_ALLOCATOR, series);
}

static gboolean read_steadied_cause(const MvGrowthSearch *search, const MvGrid *grid, guint cause,
                                    double *out)
{
    gboolean is_known = read_cause(search, grid, cause, out);
    if (is_known && cause == MV_CAUSE_UNEXPLAINED && !knows_pages(search))
        subtract_threads(search, grid, out);
    return is_known;
}

static double find_rate(const MvGrowthSearch *search, const MvGrid *grid, MvCause cause,
                        const MvGrower *time)
{
    double series[MV_TREND_MAX_POINTS];
    read_sites(search, grid, cause, series);
    return mv_grid_slope(grid, series, time->since_tick, time->until_tick);
}

/* How fast the heap's highest level rose. Where the heap rose faster, it took back what it had
 * freed, and an allocator that does give pages back grew with it. */
static double find_peak_rate(const MvGrowthSearch *search, const MvGrid *grid, const MvGrower *time)
{
    double series[MV_TREND_MAX_POINTS] = { 0 };
    subtract_heap(search, grid, series);
    return -mv_grid_slope(grid, series, time->since_tick, time->until_tick);
}

/* What the growers cost under each cause, on average over the time in which `time` grew. */
static void sum_costs(const GArray *growers, const MvGrower *time, double costs[MV_CAUSES])
{
    memset(costs, 0, MV_CAUSES * sizeof *costs);
    for (guint i = 0; i < growers->len; i++) {
        const MvGrower *grower = &g_array_index(growers, MvGrower, i);
        double overlap = (double)MIN(grower->until_tick, time->until_tick) -
                         (double)MAX(grower->since_tick, time->since_tick);
        double share = CLAMP(overlap / (double)(time->until_tick - time->since_tick), 0, 1);
        guint64 own = grower->cause == MV_CAUSE_HEAP
                          ? MIN(grower->bytes_per_hour, grower->charged_per_hour)
                          : grower->charged_per_hour;
        if (grower->cause < MV_CAUSES)
            costs[grower->cause] += share * (double)own;
        costs[MV_CAUSE_ALLOCATOR] += share * (double)(grower->charged_per_hour - own);
    }
}

/* The middle one of the slopes in three parts of the time, which passes over a step or a ramp. */
static double find_middle_slope(const MvGrid *grid, const double *series, const MvGrower *time)
{
    guint64 third = (time->until_tick - time->since_tick) / 3;
    if (third < MIN_SLOPE_CELLS * grid->width)
        return mv_grid_slope(grid, series, time->since_tick, time->until_tick);
    double slopes[3];
    for (guint i = 0; i < G_N_ELEMENTS(slopes); i++)
        slopes[i] = mv_grid_slope(grid, series, time->since_tick + i * third,
                                  time->since_tick + (i + 1) * third);
    return CLAMP(slopes[2], MIN(slopes[0], slopes[1]), MAX(slopes[0], slopes[1]));
}

/* Most of a thread's stack is never touched, so its size says little about its cost. Those whose
 * pages have no history of their own share what is left of their cause. */
static void correct_thread_stacks(const MvGrowthSearch *search, GArray *growers)
{
    const MvGrid *grid = &search->windows.grids[0];
    double series[MV_TREND_MAX_POINTS], costs[MV_CAUSES];
    MvCause cause = knows_pages(search) ? MV_CAUSE_THREAD_STACKS : MV_CAUSE_UNEXPLAINED;
    g_autoptr(GArray) factors = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < growers->len; i++) {
        const MvGrower *grower = &g_array_index(growers, MvGrower, i);
        double factor = 1;
        if (grower->kind == MT_SITE_THREAD_STACK &&
            grower->charged_per_hour == grower->address_space_per_hour &&
            read_cause(search, grid, cause, series)) {
            sum_costs(growers, grower, costs);
            factor = find_middle_slope(grid, series, grower) / costs[MV_CAUSE_THREAD_STACKS];
        }
        g_array_append_val(factors, factor);
    }
    for (guint i = 0; i < growers->len; i++) {
        double factor = g_array_index(factors, double, i);
        if (factor < 1)
            mv_grower_scale(&g_array_index(growers, MvGrower, i),
                            MAX(factor, 1.0 / LEAST_TOUCHED_SHARE));
    }
}

static void add_open_cause(GArray *growers, MvGrower trend, MvCause cause, double rate)
{
    trend.cause = cause;
    trend.kind = MT_SITE_KINDS;
    trend.charged_per_hour = trend.bytes_per_hour;
    mv_grower_scale(&trend, MIN(rate / (double)trend.bytes_per_hour, 1));
    trend.bytes = trend.gained_bytes;
    if (trend.gained_bytes >= NOTABLE_BYTES / 2)
        g_array_append_val(growers, trend);
}

/* Adds a grower with no stack if the cause grows by more than the stacks account for. */
static void judge_cause(const MvGrowthSearch *search, MvCause cause, GArray *growers)
{
    MvGrower trend;
    guint window;
    if (!judge(search, read_steadied_cause, cause, NOTABLE_BYTES, &trend, &window))
        return;
    double costs[MV_CAUSES];
    sum_costs(growers, &trend, costs);
    double covered = cause == MV_CAUSE_UNEXPLAINED ? 0 : costs[cause], doubt = 0;
    gboolean is_rest = cause == MV_CAUSE_UNEXPLAINED && !knows_pages(search);
    if (is_rest)
        covered = costs[MV_CAUSE_ALLOCATOR] + costs[MV_CAUSE_THREAD_STACKS];
    /* Allocators round in different ways, and a shared mapping is a mapping too. */
    if (is_rest || cause == MV_CAUSE_ALLOCATOR) {
        const MvGrid *grid = &search->windows.grids[window];
        double heap_rate = MAX(find_rate(search, grid, MV_CAUSE_HEAP, &trend), 0);
        doubt = heap_rate / 4 + MAX(heap_rate - find_peak_rate(search, grid, &trend), 0);
    }
    if (cause == MV_CAUSE_SHARED)
        covered += costs[MV_CAUSE_MAPPINGS];
    double open = (double)trend.bytes_per_hour - covered;
    if (open > covered / 2 + doubt)
        add_open_cause(growers, trend, cause, open);
}

static void measure_causes(const MvGrowthSearch *search, const MvGrid *grid, const MvGrower *trend,
                           double *rates)
{
    double series[MV_TREND_MAX_POINTS];
    read_measure(search, grid, MT_MEASURE_CHARGED, series);
    /* The trend leaves out single steps, and a line through the points does not. */
    double whole = MAX(mv_grid_slope(grid, series, trend->since_tick, trend->until_tick), 1);
    double scale = (double)trend->bytes_per_hour / whole;
    for (MvCause cause = MV_CAUSE_ALLOCATOR; cause < MV_CAUSE_UNEXPLAINED; cause++) {
        read_measure(search, grid, measures[cause], series);
        rates[cause] = mv_grid_slope(grid, series, trend->since_tick, trend->until_tick) * scale;
    }
    rates[MV_CAUSE_HEAP] = CLAMP(find_rate(search, grid, MV_CAUSE_HEAP, trend) * scale, 0,
                                 MAX(rates[MV_CAUSE_ALLOCATOR], 0));
    rates[MV_CAUSE_ALLOCATOR] -= rates[MV_CAUSE_HEAP];
}

/* Each cause takes what its growers may cost, those first whose cost is surest. The allocator is
 * taken to keep the pages of the heap's highest level. */
static void estimate_causes(const MvGrowthSearch *search, const MvGrid *grid, const MvGrower *trend,
                            const double *costs, double *rates)
{
    static const MvCause order[] = { MV_CAUSE_HEAP,   MV_CAUSE_ALLOCATOR, MV_CAUSE_MAIN_STACK,
                                     MV_CAUSE_SHARED, MV_CAUSE_MAPPINGS,  MV_CAUSE_THREAD_STACKS };
    memcpy(rates, costs, MV_CAUSE_UNEXPLAINED * sizeof *rates);
    rates[MV_CAUSE_HEAP] = MAX(rates[MV_CAUSE_HEAP], find_rate(search, grid, MV_CAUSE_HEAP, trend));
    rates[MV_CAUSE_ALLOCATOR] += MAX(find_peak_rate(search, grid, trend) - rates[MV_CAUSE_HEAP], 0);
    double rest = (double)trend->bytes_per_hour;
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        rates[order[i]] = MIN(rates[order[i]], rest);
        rest -= rates[order[i]];
    }
}

/* A rest can also come from holding the charge's pace against growers that began later. */
static gboolean is_rest_measured(const MvGrowthSearch *search, const MvGrid *grid,
                                 const MvBalance *balance, const double *costs)
{
    double series[MV_TREND_MAX_POINTS];
    read_cause(search, grid, MV_CAUSE_UNEXPLAINED, series);
    double rate = mv_grid_slope(grid, series, balance->trend.since_tick, balance->trend.until_tick);
    if (balance->is_estimate)
        rate -= costs[MV_CAUSE_ALLOCATOR] + costs[MV_CAUSE_THREAD_STACKS];
    return rate > (double)balance->causes[MV_CAUSE_UNEXPLAINED] / 2;
}

/* Splits the trend's rate. If the growers miss most of it, the cause with most left is a finding.
 */
static void split_charge(MvBalance *self, const MvGrowthSearch *search, const MvGrid *grid,
                         GArray *growers)
{
    double rates[MV_CAUSES] = { 0 }, costs[MV_CAUSES], whole = (double)self->trend.bytes_per_hour;
    sum_costs(growers, &self->trend, costs);
    if ((self->is_estimate = !knows_pages(search)))
        estimate_causes(search, grid, &self->trend, costs, rates);
    else
        measure_causes(search, grid, &self->trend, rates);
    gint64 rest = (gint64)self->trend.bytes_per_hour;
    for (MvCause cause = 0; cause < MV_CAUSE_UNEXPLAINED; cause++)
        rest -= self->causes[cause] = (gint64)CLAMP(rates[cause], -0x1p58, 0x1p58);
    rates[MV_CAUSE_UNEXPLAINED] = (double)(self->causes[MV_CAUSE_UNEXPLAINED] = rest);

    MvCause largest = 0;
    double covered = 0;
    for (MvCause cause = 0; cause < MV_CAUSES; cause++) {
        covered += costs[cause];
        largest = rates[cause] - costs[cause] > rates[largest] - costs[largest] ? cause : largest;
    }
    /* The heap has been searched stack by stack. What is left of it adds up to growth by chance. */
    if (largest == MV_CAUSE_UNEXPLAINED && (double)rest > whole / COVERED_SHARE &&
        costs[largest] <= 0 && is_rest_measured(search, grid, self, costs))
        add_open_cause(growers, self->trend, largest, (double)rest);
    else if (covered < whole / COVERED_SHARE &&
             (largest > MV_CAUSE_ALLOCATOR || covered < whole / COVERED_SHARE / COVERED_SHARE))
        add_open_cause(growers, self->trend, largest, whole - covered);
}

static gboolean read_heap(const MvGrowthSearch *search, const MvGrid *grid, guint unused,
                          double *out)
{
    (void)unused;
    read_sites(search, grid, MV_CAUSE_HEAP, out);
    return TRUE;
}

/* The charge never falls if the allocator keeps its pages, so there the latest tooth of a sawtooth
 * in the heap looks like a leak that began late. */
static gboolean is_swing_of_heap(const MvGrowthSearch *search, guint window, const MvGrower *trend)
{
    const MvGrid *grid = &search->windows.grids[window];
    double rate =
        MAX(find_rate(search, grid, MV_CAUSE_HEAP, trend), find_peak_rate(search, grid, trend));
    return window && rate > (double)trend->bytes_per_hour / 2 &&
           !mv_windows_is_new(&search->windows, window, read_choice,
                              &(Choice){ search, read_heap, 0 }, trend);
}

void mv_balance_init(MvBalance *self, const MvGrowthSearch *search, GArray *growers)
{
    *self = (MvBalance){ .state = MV_CHARGE_UNMEASURED };
    double series[MV_TREND_MAX_POINTS];
    const MvGrid *whole = &search->windows.grids[0];
    if (!read_measure(search, whole, MT_MEASURE_CHARGED, series))
        return;
    correct_thread_stacks(search, growers);
    for (MvCause cause = MV_CAUSE_ALLOCATOR; cause < MV_CAUSES; cause++)
        judge_cause(search, cause, growers);
    guint window;
    if (judge(search, read_measure, MT_MEASURE_CHARGED, NOTABLE_BYTES, &self->trend, &window) &&
        !is_swing_of_heap(search, window, &self->trend)) {
        self->state = MV_CHARGE_GROWS;
        split_charge(self, search, &search->windows.grids[window], growers);
    } else {
        mv_balance_note_rise(self, series, whole->count);
    }
}
