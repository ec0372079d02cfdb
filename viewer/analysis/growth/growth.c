#include "viewer/analysis/growth/growth.h"

#include "viewer/analysis/growth/grid.h"
#include "viewer/base/order.h"

typedef struct {
    guint32 node;
    MtSiteKind kind;
    const GArray *floors;
} Member;

static void add_grower(MvGrowth *self, MvGrower grower, MvSuppressor *suppressor)
{
    MvSuppressedCounts *hidden = mv_suppressor_find(suppressor, grower.node);
    if (hidden)
        hidden->bytes_per_hour += grower.bytes_per_hour;
    else
        g_array_append_val(self->list, grower);
}

static int compare_members(gconstpointer a, gconstpointer b)
{
    const Member *left = a, *right = b;
    int order = mv_ascending(left->node, right->node);
    return order ? order : mv_ascending(left->kind, right->kind);
}

static GArray *list_members(const MvProcess *process, const guint8 *chosen)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, process->findings->floors);
    for (gpointer key, floors; g_hash_table_iter_next(&iterator, &key, &floors);) {
        guint site = GPOINTER_TO_UINT(key);
        Member member = { process->sites[site].node, process->ledger.accounts[site].kind, floors };
        if (member.floors->len && (!chosen || chosen[site]) &&
            mt_site_kind(member.kind)->unit == MT_UNIT_BYTES)
            g_array_append_val(members, member);
    }
    g_array_sort(members, compare_members);
    return members;
}

static int compare_rates(gconstpointer a, gconstpointer b)
{
    const MvGrower *left = a, *right = b;
    return mv_descending(left->bytes_per_hour, right->bytes_per_hour);
}

void mv_growth_init(MvGrowth *self, const MvProcess *process, const guint8 *chosen,
                    guint64 from_tick, guint64 to_tick, MvSuppressor *suppressor)
{
    *self = (MvGrowth){ .list = g_array_new(FALSE, FALSE, sizeof(MvGrower)) };
    MvGrid grid = process->findings ? mv_grid_lay(process->findings->intervals, from_tick, to_tick)
                                    : (MvGrid){ 0 };
    self->is_known = mv_grid_is_long_enough(&grid);
    if (!process->findings || !self->is_known)
        return;
    gboolean has_ended = process->info.end != MT_END_RUNNING && process->info.end_tick < to_tick;
    g_autoptr(GArray) members = list_members(process, chosen);
    for (guint i = 0; i < members->len;) {
        const Member *stack = &g_array_index(members, Member, i);
        double series[MV_TREND_MAX_POINTS] = { 0 };
        for (; i < members->len && !compare_members(stack, &g_array_index(members, Member, i)); i++)
            mv_grid_add(&grid, g_array_index(members, Member, i).floors, series);
        MvGrower grower = { stack->node, .kind = stack->kind };
        if (mv_grid_judge(&grid, series, has_ended, &grower))
            add_grower(self, grower, suppressor);
    }
    g_array_sort(self->list, compare_rates);
}

void mv_growth_clear(MvGrowth *self)
{
    g_array_unref(self->list);
}
