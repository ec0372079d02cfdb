#include "viewer/analysis/growth/growth.h"

#include "viewer/analysis/growth/shares.h"
#include <math.h>

enum { MIN_REST_TICKS = 5 * MT_TICKS_PER_SECOND };

/* The usual allocators add a word to a block, and round it up to two words, or to four at least. */
static double estimate_heap_cost(const MvProcess *process, const MvGrower *grower)
{
    double word = process->info.pointer_bytes ? process->info.pointer_bytes : 8, cost = 0;
    for (guint i = 0; i < grower->shares->len; i++) {
        const MvShare *share = &g_array_index(grower->shares, MvShare, i);
        const guint64 *counters =
            share->site == MV_NO_SITE ? NULL : process->ledger.accounts[share->site].counters;
        double size = counters && counters[MV_COUNTER_ALLOCATIONS]
                          ? (double)counters[MV_COUNTER_ALLOCATED_BYTES] * MV_COUNT_ONE /
                                (double)counters[MV_COUNTER_ALLOCATIONS]
                          : 0;
        double taken = MAX(4 * word, 2 * word * ceil((size + word) / (2 * word)));
        cost += share->share * (size >= 1 ? taken / size : 1);
    }
    return cost * (double)grower->bytes_per_hour;
}

static void find_by_stack(const MvGrowthSearch *search, MtSiteKind kind, GArray *growers)
{
    guint first = growers->len;
    g_autoptr(GArray) groups = mv_find_groups(search, kind);
    mv_share_groups(search, kind, groups, growers);
    for (guint i = first; i < growers->len; i++)
        mv_name_grower(&g_array_index(growers, MvGrower, i), search->nodes);
    for (guint i = first; i < growers->len; i++) {
        MvGrower *grower = &g_array_index(growers, MvGrower, i);
        grower->cause = mv_cause_of_kind(kind);
        if (grower->cause == MV_CAUSE_HEAP)
            grower->charged_per_hour = mv_round_rate(estimate_heap_cost(search->process, grower));
        else if (grower->cause < MV_CAUSES)
            grower->charged_per_hour = grower->address_space_per_hour = grower->bytes_per_hour;
    }
}

static MvGrower *find_address_space(GArray *growers, const MvGrower *pages)
{
    for (guint i = 0; i < growers->len; i++) {
        MvGrower *grower = &g_array_index(growers, MvGrower, i);
        for (guint j = 0;
             mt_site_kind(grower->kind)->pages == pages->kind && j < grower->shares->len; j++) {
            if (g_array_index(grower->shares, MvShare, j).node == pages->node)
                return grower;
        }
    }
    return NULL;
}

/* The first kind whose pages this one counts, or MT_SITE_KINDS. */
static MtSiteKind find_kind_with_pages(MtSiteKind pages)
{
    MtSiteKind kind = 0;
    while (kind < MT_SITE_KINDS && (!pages || mt_site_kind(kind)->pages != pages))
        kind++;
    return kind;
}

/* Pages that grow are the cost of address space that grows. Otherwise they are a finding of their
 * own: something that was mapped long ago is filling up. */
static void add_pages(GArray *growers, GArray *all_pages)
{
    for (guint i = 0; i < all_pages->len; i++) {
        MvGrower *pages = &g_array_index(all_pages, MvGrower, i);
        MvGrower *grower = find_address_space(growers, pages);
        if (grower && grower->address_space_per_hour) {
            gboolean is_first = grower->charged_per_hour == grower->address_space_per_hour;
            guint64 charged = pages->bytes_per_hour + (is_first ? 0 : grower->charged_per_hour);
            if (grower->kind == MT_SITE_THREAD_STACK || charged > grower->bytes_per_hour)
                mv_grower_scale(grower, (double)charged / (double)grower->bytes_per_hour);
            grower->charged_per_hour = charged;
            continue;
        }
        pages->kind = find_kind_with_pages(pages->kind);
        pages->cause = mv_cause_of_kind(pages->kind);
        pages->charged_per_hour = pages->bytes_per_hour;
        g_array_append_val(growers, *pages);
        pages->shares = NULL;
    }
}

static guint64 sum_rates(const GArray *growers, MtUnit unit)
{
    double sum = 0;
    for (guint i = 0; i < growers->len; i++) {
        const MvGrower *grower = &g_array_index(growers, MvGrower, i);
        sum += mv_grower_unit(grower) == unit ? (double)grower->bytes_per_hour : 0;
    }
    return mv_round_rate(sum);
}

/* What the kernel counts beyond the stacks is a finding too. Returns the rate of all. */
static guint64 reconcile_count(MvGrowth *self, const MvGrowthSearch *search, MtMeasure measure,
                               MtSiteKind kind)
{
    guint64 by_stack = sum_rates(self->counts, mt_site_kind(kind)->unit);
    MvGrower rest;
    if (!mv_judge_measure(search, measure, &rest) ||
        rest.bytes_per_hour - rest.bytes_per_hour / 4 <= by_stack)
        return by_stack;
    guint64 measured = rest.bytes_per_hour;
    rest.kind = kind;
    mv_grower_scale(&rest, 1 - (double)by_stack / (double)measured);
    g_array_append_val(self->counts, rest);
    return measured;
}

static gboolean has_level_threads(const MvGrowthSearch *search)
{
    const MvGrid *whole = &search->windows.grids[0];
    double counts[MV_TREND_MAX_POINTS];
    return mv_grid_read_measure(whole, search->history, MT_MEASURE_THREADS, counts) &&
           counts[whole->count - 1] <= counts[whole->count / 4] + 1;
}

/* A process also does no work while a scan pauses it, or for a moment as it ends. */
static gboolean has_rested(const MvGrowthSearch *search)
{
    const MvProcess *process = search->process;
    double ticks =
        (double)mv_grid_end(&search->windows.grids[0]) - (double)search->windows.idle_tick;
    for (guint i = 0; i < process->findings->scans->len; i++) {
        const MvScan *scan = process->findings->scans->pdata[i];
        if (scan->tick + scan->pause_us / 1000 >= search->windows.idle_tick)
            ticks -= (double)scan->pause_us / 1000;
    }
    return ticks >= MIN_REST_TICKS;
}

static void forget_idleness(GArray *growers)
{
    for (guint i = 0; i < growers->len; i++)
        g_array_index(growers, MvGrower, i).is_idle = FALSE;
}

static void find_paces(MvGrowth *self, const MvGrowthSearch *search)
{
    double charged = 0, address_space = 0, idle = 0;
    for (guint i = 0; i < self->list->len; i++) {
        const MvGrower *grower = &g_array_index(self->list, MvGrower, i);
        charged += (double)grower->charged_per_hour;
        idle += grower->is_idle ? (double)grower->charged_per_hour : 0;
        address_space += (double)(grower->cause == MV_CAUSE_HEAP ? grower->charged_per_hour
                                                                 : grower->address_space_per_hour);
    }
    MvGrower measured;
    self->is_idle = idle > charged / 2 || (!self->list->len && self->counts->len &&
                                           g_array_index(self->counts, MvGrower, 0).is_idle);
    self->charged_per_hour = self->balance.state == MV_CHARGE_GROWS
                                 ? self->balance.trend.bytes_per_hour
                                 : mv_round_rate(charged);
    self->address_space_per_hour = mv_judge_measure(search, MT_MEASURE_ADDRESS_SPACE, &measured)
                                       ? measured.bytes_per_hour
                                       : mv_round_rate(address_space);
}

/* Takes out the shares that are filtered or suppressed. Returns FALSE if nothing is left. */
static gboolean filter_grower(MvGrower *grower, const MvGrowthQuery *query)
{
    if (!grower->shares)
        return !query->chosen;
    double left = 0;
    guint kept = 0;
    for (guint i = 0; i < grower->shares->len; i++) {
        MvShare share = g_array_index(grower->shares, MvShare, i);
        if (query->chosen && (share.site == MV_NO_SITE || !query->chosen[share.site]))
            continue;
        MvSuppressedCounts *hidden = mv_suppressor_find_growth(query->suppressor, share.node);
        if (!hidden) {
            g_array_index(grower->shares, MvShare, kept++) = share;
            left += share.share;
        } else if (mv_grower_unit(grower) == MT_UNIT_BYTES) {
            hidden->bytes_per_hour += mv_round_rate(share.share * (double)grower->bytes_per_hour);
        }
    }
    if (kept && kept < grower->shares->len) {
        g_array_set_size(grower->shares, kept);
        mv_grower_scale(grower, left);
        mv_name_grower(grower, query->nodes);
    }
    return kept;
}

static void filter_growers(GArray *growers, const MvGrowthQuery *query)
{
    for (guint i = growers->len; i--;) {
        if (!filter_grower(&g_array_index(growers, MvGrower, i), query))
            g_array_remove_index(growers, i);
    }
    mv_growers_sort(growers);
}

static guint64 sum_overhead(const MvGrowth *self)
{
    double overhead = 0;
    for (guint i = 0; self->balance.state == MV_CHARGE_GROWS && i < self->list->len; i++) {
        const MvGrower *grower = &g_array_index(self->list, MvGrower, i);
        overhead += MAX((double)grower->charged_per_hour - (double)grower->bytes_per_hour, 0);
    }
    return mv_round_rate(MIN(overhead, (double)self->balance.causes[MV_CAUSE_ALLOCATOR]));
}

void mv_growth_init(MvGrowth *self, const MvProcess *process, const MvGrowthQuery *query)
{
    *self = (MvGrowth){ .list = mv_growers_new(), .counts = mv_growers_new() };
    if (!process->findings)
        return;
    MvGrowthSearch search = { process, &process->findings->history, query->nodes,
                              .frame_filter = query->frame_filter };
    gboolean has_ended =
        process->info.end != MT_END_RUNNING && process->info.end_tick < query->to_tick;
    mv_windows_lay(&search.windows, search.history->intervals, search.history, query->from_tick,
                   query->to_tick, has_ended);
    if (!(self->is_known = search.windows.count > 0))
        return;
    self->from_tick = search.windows.grids[0].start_tick;
    self->to_tick = mv_grid_end(&search.windows.grids[0]);

    g_autoptr(GArray) pages = mv_growers_new();
    for (MtSiteKind kind = 0; kind < MT_SITE_KINDS; kind++) {
        gboolean is_count = mt_site_kind(kind)->unit != MT_UNIT_BYTES;
        find_by_stack(&search, kind,
                      is_count                                     ? self->counts
                      : find_kind_with_pages(kind) < MT_SITE_KINDS ? pages
                                                                   : self->list);
    }
    add_pages(self->list, pages);
    mv_balance_init(&self->balance, &search, self->list);
    self->descriptors_per_hour =
        reconcile_count(self, &search, MT_MEASURE_DESCRIPTORS, MT_SITE_OTHER_DESCRIPTOR);
    self->threads_per_hour = reconcile_count(self, &search, MT_MEASURE_THREADS, MT_SITE_THREAD);
    self->are_threads_unjoined = self->threads_per_hour && has_level_threads(&search);
    if (!has_rested(&search)) {
        forget_idleness(self->list);
        forget_idleness(self->counts);
    }
    find_paces(self, &search);
    filter_growers(self->list, query);
    filter_growers(self->counts, query);
    self->overhead_per_hour = sum_overhead(self);
}

void mv_growth_clear(MvGrowth *self)
{
    g_array_unref(self->list);
    g_array_unref(self->counts);
}

guint64 mv_growth_total(const MvGrowth *self, MtUnit unit)
{
    return sum_rates(unit == MT_UNIT_BYTES ? self->list : self->counts, unit);
}
