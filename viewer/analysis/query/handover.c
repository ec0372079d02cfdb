#include "viewer/analysis/query/handover.h"

enum { MAX_HANDOVER_TICKS = 5 * MT_TICKS_PER_SECOND };

static const MvMetric held[] = { MV_METRIC_LIVE, MV_METRIC_PEAK, MV_METRIC_MAPPED, MV_METRIC_POOL,
                                 MV_METRIC_RETAINED };

static MvProcessResult *process_at(const MvResult *result, guint index)
{
    return &g_array_index(result->processes, MvProcessResult, index);
}

static gboolean hands_over(const MvProcessInfo *parent, const MvProcessInfo *child,
                           const MvResult *result)
{
    return parent->end == MT_END_EXIT && parent->end_tick < result->to_tick &&
           parent->end_tick < child->start_tick + MAX_HANDOVER_TICKS &&
           child->origin == MT_ORIGIN_FORK && child->end != MT_END_EXEC &&
           (child->end == MT_END_RUNNING || child->end_tick > parent->end_tick);
}

static void drop_stacks(const MvResult *result, GArray *stacks)
{
    guint kept = 0;
    for (guint i = 0; i < stacks->len; i++) {
        MvStackValue stack = g_array_index(stacks, MvStackValue, i);
        if (!process_at(result, stack.process)->has_handed_over)
            g_array_index(stacks, MvStackValue, kept++) = stack;
    }
    g_array_set_size(stacks, kept);
}

void mv_handover_apply(MvResult *result)
{
    g_autoptr(GHashTable) by_serial = g_hash_table_new(g_int64_hash, g_int64_equal);
    gboolean has_any = FALSE;
    for (guint i = 0; i < result->processes->len; i++) {
        MvProcessResult *child = process_at(result, i);
        MvProcessResult *parent = g_hash_table_lookup(by_serial, &child->info.parent);
        g_hash_table_insert(by_serial, &child->info.serial, child);
        if (!parent || parent->has_handed_over || !hands_over(&parent->info, &child->info, result))
            continue;
        parent->has_handed_over = has_any = TRUE;
        for (gsize j = 0; j < G_N_ELEMENTS(held); j++)
            result->figures.metrics[held[j]] -= parent->figures.metrics[held[j]];
        result->figures.live_blocks -= parent->figures.live_blocks;
        result->figures.pool_blocks -= parent->figures.pool_blocks;
    }
    for (gsize j = 0; has_any && j < G_N_ELEMENTS(held); j++) {
        if (result->stacks[held[j]])
            drop_stacks(result, result->stacks[held[j]]);
    }
}
