#include "viewer/analysis/query/estimate.h"

#include "viewer/analysis/growth/coverage.h"

enum {
    LONGEST_WIDENING_TICKS = 1000,
    HELD_METRICS = 1U << MV_METRIC_PEAK | 1U << MV_METRIC_LIVE | 1U << MV_METRIC_MAPPED |
                   1U << MV_METRIC_POOL | 1U << MV_METRIC_DESCRIPTORS | 1U << MV_METRIC_THREADS,
    CALL_METRICS =
        1U << MV_METRIC_ALLOCATED | 1U << MV_METRIC_ALLOCATIONS | 1U << MV_METRIC_TEMPORARY,
};

static gboolean has_history(const MvProcess *process)
{
    return process->findings && process->findings->history.intervals->len;
}

gboolean mv_estimate_is_better(const MvQuery *query, const MvCapture *capture, MvRange asked,
                               MvRange widened)
{
    gboolean wants_calls =
        query->stack_metrics & CALL_METRICS && !(query->stack_metrics & HELD_METRICS);
    if (wants_calls || query->generation || query->wants_histograms ||
        mv_query_filters_blocks(query) ||
        asked.from - widened.from + widened.to - asked.to <= LONGEST_WIDENING_TICKS)
        return FALSE;
    for (guint i = 0; i < capture->processes->len; i++) {
        const MvProcess *process = capture->processes->pdata[i];
        if (has_history(process) && mv_query_selects(query, process))
            return TRUE;
    }
    return FALSE;
}

/* What each site held just before `tick`. */
static guint64 *estimate_held(const MvProcess *process, const MvNodes *nodes, guint64 tick)
{
    gboolean has_started = tick > process->info.start_tick;
    if (has_started && has_history(process) && tick <= process->last_change_tick)
        return mv_estimate_site_bytes(process, nodes, tick - 1);
    guint64 *bytes = g_new0(guint64, process->ledger.site_count + 1);
    for (guint32 site = 0; has_started && site < process->ledger.site_count; site++)
        bytes[site] = process->ledger.accounts[site].counters[MV_COUNTER_LIVE_BYTES];
    return bytes;
}

/* The end of the interval in the range in which the process held most. */
static guint64 find_highest_tick(const MvProcess *process, MvRange range)
{
    guint64 tick = range.to, highest = 0;
    const GArray *intervals = has_history(process) ? process->findings->history.intervals : NULL;
    for (guint i = 0; intervals && i < intervals->len; i++) {
        const MvFloor *floor = &g_array_index(intervals, MvInterval, i).floor;
        if (floor->end_tick > range.from && floor->start_tick < range.to &&
            floor->bytes >= highest) {
            highest = floor->bytes;
            tick = MIN(floor->end_tick, range.to);
        }
    }
    return tick;
}

static guint64 count_blocks(const MvAccount *account, gint64 bytes)
{
    const guint64 *counters = account->counters;
    if (bytes <= 0 || !counters[MV_COUNTER_ALLOCATED_BYTES])
        return 0;
    double blocks = (double)bytes * (double)counters[MV_COUNTER_ALLOCATIONS] /
                    (double)counters[MV_COUNTER_ALLOCATED_BYTES];
    return (guint64)CLAMP(blocks, MV_COUNT_ONE, 0x1p62);
}

void mv_estimate_replay(MvReplay *replay, const MvNodes *nodes, MvRange range)
{
    const MvProcess *process = replay->process;
    replay->met_totals = TRUE;
    guint64 peak_tick = find_highest_tick(process, range);
    replay->ledger.peak_tick = peak_tick - 1;
    g_autofree guint64 *before = estimate_held(process, nodes, range.from);
    g_autofree guint64 *after = estimate_held(process, nodes, range.to);
    g_autofree guint64 *at_peak = estimate_held(process, nodes, peak_tick);
    for (guint32 site = 0; site < replay->ledger.site_count; site++) {
        MvAccount *account = &replay->ledger.accounts[site];
        replay->carries[site].bytes_before = before[site];
        account->saved_peak_bytes = at_peak[site];
        account->counters[MV_COUNTER_LIVE_BYTES] = after[site];
        account->counters[MV_COUNTER_LIVE_BLOCKS] =
            count_blocks(&process->ledger.accounts[site], (gint64)(after[site] - before[site]));
    }
}
