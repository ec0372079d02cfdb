#include "viewer/analysis/growth.h"

#include "viewer/analysis/order.h"

#include <math.h>

enum {
    TEARDOWN_SHARE = 8, /* An orderly exit may spend an eighth of the run freeing everything. */
    /* A cache can take minutes to fill, so no shorter record makes a leak certain. */
    HIGH_CONFIDENCE_TICKS = 10 * 60 * MT_TICKS_PER_SECOND,
};

/* Even intervals, none narrower than those that the floors came in. */
typedef struct {
    guint64 start_tick;
    guint64 width;
    guint count;
    gboolean ends_with_process;
} Grid;

typedef struct {
    guint32 node;
    MtSiteKind kind;
    const GArray *floors;
} Member;

static Grid lay_grid(const MvProcess *process, guint64 from_tick, guint64 to_tick)
{
    const GArray *intervals = process->findings->intervals;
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
        return (Grid){ 0 };
    start += (anchor - start) % width;
    while ((end - start) / width > MV_TREND_MAX_POINTS)
        width *= 2;
    gboolean has_ended = process->info.end != MT_END_RUNNING && process->info.end_tick < to_tick;
    return (Grid){ start, width, (end - start) / width, has_ended };
}

/* A time that no floor covers had a floor of zero. */
static void add_to_series(const GArray *floors, const Grid *grid, double *series)
{
    const MvFloor *first = (const MvFloor *)floors->data, *end = first + floors->len;
    for (guint i = 0; i < grid->count; i++) {
        guint64 covered = grid->start_tick + i * grid->width, limit = covered + grid->width;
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

static void judge_stack(MvGrowth *self, const Member *stack, const Grid *grid, const double *series,
                        MvHiding *hiding)
{
    guint count = grid->ends_with_process ? leave_out_teardown(series, grid->count) : grid->count;
    MvTrend trend;
    if (!mv_trend_find(series, count, &trend))
        return;
    double rate = MAX(round(trend.slope * MV_TICKS_PER_HOUR / (double)grid->width), 1);
    MvGrower grower = {
        .node = stack->node,
        .kind = stack->kind,
        .bytes_per_hour = (guint64)MIN(rate, 0x1p62),
        .bytes = (guint64)MIN(series[count - 1], 0x1p62),
        .since_tick = grid->start_tick + trend.start * grid->width,
        .rises = trend.rises,
        .confidence = trend.confidence,
    };
    if ((count - trend.start) * grid->width < HIGH_CONFIDENCE_TICKS)
        grower.confidence = MIN(grower.confidence, MV_CONFIDENCE_MEDIUM);
    MvHidden *hidden = mv_hiding_find(hiding, grower.node);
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

static GArray *list_members(const MvProcess *process)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, process->findings->floors);
    for (gpointer key, floors; g_hash_table_iter_next(&iterator, &key, &floors);) {
        guint site = GPOINTER_TO_UINT(key);
        Member member = { process->sites[site].node, process->ledger.accounts[site].kind, floors };
        if (member.floors->len && (member.kind == MT_SITE_HEAP || member.kind == MT_SITE_MAPPING))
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

void mv_growth_init(MvGrowth *self, const MvProcess *process, guint64 from_tick, guint64 to_tick,
                    MvHiding *hiding)
{
    *self = (MvGrowth){ .list = g_array_new(FALSE, FALSE, sizeof(MvGrower)) };
    Grid grid = process->findings ? lay_grid(process, from_tick, to_tick) : (Grid){ 0 };
    self->is_known =
        grid.count >= MV_TREND_MIN_POINTS &&
        grid.count * grid.width >= (guint64)MV_GROWTH_MIN_SECONDS * MT_TICKS_PER_SECOND;
    if (!self->is_known)
        return;
    g_autoptr(GArray) members = list_members(process);
    for (guint i = 0; i < members->len;) {
        const Member *stack = &g_array_index(members, Member, i);
        double series[MV_TREND_MAX_POINTS] = { 0 };
        for (; i < members->len && !compare_members(stack, &g_array_index(members, Member, i)); i++)
            add_to_series(g_array_index(members, Member, i).floors, &grid, series);
        judge_stack(self, stack, &grid, series, hiding);
    }
    g_array_sort(self->list, compare_rates);
}

void mv_growth_clear(MvGrowth *self)
{
    g_array_unref(self->list);
}
