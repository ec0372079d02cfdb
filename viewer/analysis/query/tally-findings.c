/* The part of a tally that comes from the collector's findings rather than from events. */
#include "viewer/analysis/query/tally.h"

static void add_value(MvResult *result, MvProcessResult *out, MvMetric metric, guint32 node,
                      guint64 value, guint64 blocks)
{
    out->figures.metrics[metric] += value;
    if (result->stacks[metric] && value) {
        MvStackValue stack = { node, result->processes->len, value, blocks };
        g_array_append_val(result->stacks[metric], stack);
    }
}

static void tally_leaks(MvResult *result, MvProcessResult *out)
{
    for (guint i = 0; i < out->leaks.list->len; i++) {
        const MvLeak *leak = &g_array_index(out->leaks.list, MvLeak, i);
        if (leak->class != MT_LEAK_INTERIOR)
            add_value(result, out, MV_METRIC_LEAKED, leak->node, leak->bytes, leak->blocks);
    }
}

/* It needs the names of functions, so it is worked out only when it is asked for. */
static void tally_retained(MvResult *result, MvProcessResult *out)
{
    g_autoptr(GArray) stacks = mv_holders_list_retained(&out->holders);
    for (guint i = 0; i < stacks->len; i++) {
        const MvHeldStack *stack = &g_array_index(stacks, MvHeldStack, i);
        add_value(result, out, MV_METRIC_RETAINED, stack->node, stack->bytes, 0);
    }
}

static void tally_generation(MvResult *result, MvProcessResult *out)
{
    const GArray *survivors = out->generations.survivors;
    for (guint i = 0; i < survivors->len; i++) {
        const MvSurvivors *row = &g_array_index(survivors, MvSurvivors, i);
        if (!mv_generation_has_name(result->marks, row->generation, result->query.generation))
            continue;
        /* Survivors are heap or mapped memory, so they have a metric. */
        MvMetric metric = mv_metric_for_site_kind(row->kind);
        add_value(result, out, metric, row->node, row->bytes, row->blocks);
        out->figures.live_blocks += metric == MV_METRIC_LIVE ? row->blocks : 0;
    }
}

static const MvResidency *find_residency(const MvFindings *findings, guint64 to_tick)
{
    for (guint i = findings ? findings->residencies->len : 0; i--;) {
        const MvResidency *residency = findings->residencies->pdata[i];
        if (residency->tick < to_tick)
            return residency;
    }
    return NULL;
}

void mv_tally_findings(const MvProcess *process, const guint8 *chosen, MvResult *result,
                       MvProcessResult *out)
{
    /* Findings are sums by site, which cannot be split by size or lifetime. */
    guint64 to_tick = mv_query_filters_blocks(&result->query) ? 0 : result->query.to_tick;
    mv_leaks_init(&out->leaks, process, chosen, to_tick, &result->suppressor);
    tally_leaks(result, out);
    const MvGrowthQuery query = { result->capture->nodes,  result->frame_filter,
                                  &result->suppressor,     chosen,
                                  result->query.from_tick, to_tick };
    mv_growth_init(&out->growth, process, &query);
    result->knows_growth |= out->growth.is_known;
    mv_generations_init(&out->generations, process, chosen, result->marks, to_tick);
    if (result->query.generation)
        tally_generation(result, out);
    out->residency = find_residency(process->findings, result->query.to_tick);
    mv_holders_init(&out->holders, process, chosen, &out->leaks, out->residency,
                    result->frame_filter, result->query.resolver);
    if (result->stacks[MV_METRIC_RETAINED])
        tally_retained(result, out);
}
