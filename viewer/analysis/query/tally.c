#include "viewer/analysis/query/tally.h"

#include "viewer/analysis/query/site-filter.h"

static guint64 at_least_zero(guint64 value)
{
    return (gint64)value < 0 ? 0 : value;
}

static MvFigures measure_site(const MvProcess *process, const MvReplay *replay,
                              gboolean is_net_change, guint32 site)
{
    const MvAccount *account = &(replay ? &replay->ledger : &process->ledger)->accounts[site];
    const guint64 *counters = account->counters;
    guint64 live_bytes = counters[MV_COUNTER_LIVE_BYTES];
    guint64 live_blocks = counters[MV_COUNTER_LIVE_BLOCKS];
    if (replay)
        live_bytes -= replay->carries[site].bytes_before;
    if (replay && !is_net_change) {
        live_bytes -= replay->carries[site].old_bytes;
        live_blocks -= replay->carries[site].old_blocks;
    }

    MvFigures figures = { 0 };
    MvMetric metric = mv_metric_for_site_kind(account->kind);
    if (metric != MV_METRICS)
        figures.metrics[metric] = at_least_zero(live_bytes);
    if (metric == MV_METRIC_POOL)
        figures.pool_blocks = mv_whole_count(live_blocks);
    if (!mv_account_is_heap(account))
        return figures;
    const MvLedger *peak = replay && replay->seeks_peak ? &replay->ledger : &process->ledger;
    figures.metrics[MV_METRIC_PEAK] =
        at_least_zero(mv_ledger_peak_share(peak, &peak->accounts[site]));
    figures.metrics[MV_METRIC_ALLOCATED] = at_least_zero(counters[MV_COUNTER_ALLOCATED_BYTES]);
    figures.metrics[MV_METRIC_ALLOCATIONS] = mv_whole_count(counters[MV_COUNTER_ALLOCATIONS]);
    figures.metrics[MV_METRIC_TEMPORARY] = mv_whole_count(counters[MV_COUNTER_TEMPORARY]);
    figures.frees = mv_whole_count(counters[MV_COUNTER_FREES]);
    figures.live_blocks = mv_whole_count(live_blocks);
    return figures;
}

static void add_figures(MvFigures *sum, const MvFigures *part)
{
    for (MvMetric metric = 0; metric < MV_METRICS; metric++)
        sum->metrics[metric] += part->metrics[metric];
    sum->frees += part->frees;
    sum->pool_blocks += part->pool_blocks;
    sum->live_blocks += part->live_blocks;
    sum->complete_allocations += part->complete_allocations;
    sum->paused_allocations += part->paused_allocations;
    sum->guessed_allocations += part->guessed_allocations;
}

static void add_stack(MvResult *result, guint32 node, const MvFigures *figures)
{
    for (MvMetric metric = 0; metric < MV_METRICS; metric++) {
        if (result->stacks[metric] && figures->metrics[metric]) {
            MvStackValue stack = { node, result->processes->len, figures->metrics[metric], 0 };
            if (metric == MV_METRIC_LIVE)
                stack.blocks = figures->live_blocks;
            else if (metric == MV_METRIC_POOL)
                stack.blocks = figures->pool_blocks;
            else if (metric == MV_METRIC_ALLOCATED)
                stack.blocks = figures->metrics[MV_METRIC_ALLOCATIONS];
            g_array_append_val(result->stacks[metric], stack);
        }
    }
}

static void add_break(GArray *breaks, GHashTable *positions, guint32 module, guint64 allocations)
{
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, GUINT_TO_POINTER(module)));
    if (!position) {
        position = g_array_append_vals(breaks, &(MvBreak){ .module = module }, 1)->len;
        g_hash_table_insert(positions, GUINT_TO_POINTER(module), GUINT_TO_POINTER(position));
    }
    g_array_index(breaks, MvBreak, position - 1).allocations += allocations;
}

static int compare_breaks(gconstpointer a, gconstpointer b)
{
    const MvBreak *left = a, *right = b;
    return (left->allocations < right->allocations) - (left->allocations > right->allocations);
}

static GArray *list_threads(const GArray *threads, const guint64 *allocations)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(MvThreadResult));
    for (guint id = 0; id < threads->len; id++) {
        MvThreadResult entry = { g_array_index(threads, MvThread, id), allocations[id] };
        if (entry.thread.name)
            g_array_append_val(list, entry);
    }
    return list;
}

static gboolean was_paused(const MvProcess *process, const MvResult *result)
{
    for (guint i = 0; i < process->troubles->len; i++) {
        const MvTrouble *trouble = &g_array_index(process->troubles, MvTrouble, i);
        if (trouble->kind == MV_TROUBLE_PAUSE && trouble->first_tick < result->to_tick &&
            trouble->last_tick >= result->from_tick)
            return TRUE;
    }
    return FALSE;
}

void mv_tally_process(const MvProcess *process, const MvReplay *replay, MvResult *result)
{
    MvProcessResult out = {
        .info = process->info,
        .peak_tick = (replay && replay->seeks_peak ? &replay->ledger : &process->ledger)->peak_tick,
        .is_net_change =
            replay && replay->met_totals && process->info.start_tick < result->from_tick,
        .was_paused = was_paused(process, result),
        .breaks = g_array_new(FALSE, FALSE, sizeof(MvBreak)),
    };
    g_autoptr(GHashTable) break_positions = g_hash_table_new(NULL, NULL);
    g_autofree guint64 *by_thread = g_new0(guint64, process->threads->len + 1);
    g_autofree guint8 *chosen =
        mv_site_filter_choose_sites(&result->query, result->frame_filter, process);

    for (guint32 id = 0; id < process->ledger.site_count; id++) {
        if (chosen && !chosen[id])
            continue;
        const MvSite *site = &process->sites[id];
        MvFigures figures = measure_site(process, replay, out.is_net_change, id);
        if (result->query.generation)
            figures.metrics[MV_METRIC_LIVE] = figures.metrics[MV_METRIC_MAPPED] =
                figures.metrics[MV_METRIC_POOL] = figures.pool_blocks = figures.live_blocks =
                    figures.metrics[MV_METRIC_DESCRIPTORS] = figures.metrics[MV_METRIC_THREADS] = 0;
        out.descriptors[process->ledger.accounts[id].kind] +=
            figures.metrics[MV_METRIC_DESCRIPTORS];
        guint64 allocations = figures.metrics[MV_METRIC_ALLOCATIONS];
        if (allocations) {
            const MvNode *leaf = mv_nodes_get(result->capture->nodes, site->node);
            figures.complete_allocations = mv_node_is_complete(leaf) ? allocations : 0;
            figures.paused_allocations =
                out.was_paused && !leaf->frames && leaf->root == MT_MARKER_NOT_RECORDED
                    ? allocations
                    : 0;
            figures.guessed_allocations = leaf->has_guess ? allocations : 0;
            if (mv_node_is_broken(leaf))
                add_break(out.breaks, break_positions, leaf->break_module, allocations);
            by_thread[MIN(site->thread, process->threads->len)] += allocations;
        }
        add_figures(&out.figures, &figures);
        add_stack(result, site->node, &figures);
    }
    g_array_sort(out.breaks, compare_breaks);
    out.threads = list_threads(process->threads, by_thread);
    mv_tally_findings(process, chosen, result, &out);

    add_figures(&result->figures, &out.figures);
    result->is_net_change |= out.is_net_change;
    result->is_sampled |= out.info.sample_bytes || out.info.capped_tick;
    result->lost_events += out.info.lost_events;
    g_array_append_val(result->processes, out);
}
