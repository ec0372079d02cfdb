#include "viewer/analysis/growth/groups.h"

#include "viewer/base/order.h"

enum {
    MIN_MERGED_STACKS = 3, /* Fewer are easier to read one by one. */
    JUDGEABLE_CHANGES = 5,
};

typedef struct {
    const MvSiteSeries *series;
    guint32 frame;     /* The next one, going outwards; 0 past the last that it is known by. */
    gboolean is_taken; /* By a group. */
    double *values;    /* In the window that is searched, ... */
    double *whole;     /* ... and in the first. */
} Member;

/* A group that is being formed, in one window. */
typedef struct {
    MvGrower trend;
    GPtrArray *members;
    guint depth;
} Found;

typedef struct {
    const MvGrowthSearch *search;
    guint window;
    guint count; /* Of its cells. */
    GArray *found;
} Walk;

int mv_compare_frames(const MvNodes *nodes, guint32 first, guint32 second)
{
    if (!first || !second)
        return mv_ascending(first, second);
    const MvNode *left = mv_nodes_get(nodes, first), *right = mv_nodes_get(nodes, second);
    int order = mv_ascending(left->module, right->module);
    return order ? order : mv_ascending(left->address, right->address);
}

static int compare_members(gconstpointer a, gconstpointer b, gpointer nodes)
{
    return mv_compare_frames(nodes, (*(Member *const *)a)->frame, (*(Member *const *)b)->frame);
}

static gboolean judge_sum(const Walk *walk, const GPtrArray *members, MvGrower *out)
{
    double sum[MV_TREND_MAX_POINTS] = { 0 }, whole[MV_TREND_MAX_POINTS] = { 0 };
    for (guint i = 0; i < members->len; i++) {
        const Member *member = members->pdata[i];
        for (guint cell = 0; cell < walk->count; cell++)
            sum[cell] += member->values[cell];
        for (guint cell = 0; cell < walk->search->windows.grids[0].count; cell++)
            whole[cell] += member->whole[cell];
    }
    *out = (MvGrower){ 0 };
    return members->len && mv_windows_judge(&walk->search->windows, walk->window, sum, whole, out);
}

static void add_found(Walk *walk, GPtrArray *members, const MvGrower *trend, guint depth)
{
    for (guint i = 0; i < members->len; i++)
        ((Member *)members->pdata[i])->is_taken = TRUE;
    g_array_append_vals(walk->found, &(Found){ *trend, g_ptr_array_ref(members), depth }, 1);
}

/* A site that has changed often, and keeps no more in the end than it did earlier, is no part of a
 * leak. Returns how far it went below its start, or -1 if it may be. */
static double measure_innocence(const Walk *walk, const Member *member)
{
    const double *values = member->values;
    double lowest = 0, early = G_MAXDOUBLE, late = G_MAXDOUBLE, highest = values[0];
    guint changes = 0, third = walk->count / 3;
    for (guint i = 1; i < walk->count; i++) {
        changes += values[i] != values[i - 1];
        lowest = MIN(lowest, values[i]);
        highest = MAX(highest, values[i]);
        early = i >= third && i < 2 * third ? MIN(early, values[i]) : early;
        late = i >= 2 * third ? MIN(late, values[i]) : late;
    }
    gboolean has_settled = values[walk->count - 1] - values[walk->count - third / 2] <= 0;
    gboolean is_level = late - early < (highest - lowest) / 8;
    return member->series->depth && changes >= JUDGEABLE_CHANGES &&
                   (is_level || (has_settled && values[walk->count - 1] == highest))
               ? -lowest
               : -1;
}

/* Tests what no group has taken: all of it, and then without the sites that only add noise. */
static void judge_rest(Walk *walk, Member **members, guint count, guint depth)
{
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        if (!members[i]->is_taken)
            g_ptr_array_add(rest, members[i]);
    }
    MvGrower trend;
    gboolean grows = judge_sum(walk, rest, &trend);
    guint all = rest->len;
    /* What those sites freed may have been counted for their group when they allocated it. */
    double freed = 0;
    for (guint i = all; !grows && all > 1 && i--;) {
        double below = measure_innocence(walk, rest->pdata[i]);
        if (below >= 0) {
            freed += below;
            g_ptr_array_remove_index_fast(rest, i);
        }
    }
    if (grows || (rest->len < all && judge_sum(walk, rest, &trend) &&
                  (double)trend.gained_bytes > 2 * freed))
        add_found(walk, rest, &trend, depth);
}

static guint count_stacks(const Found *found)
{
    const Member *first = found->members->pdata[0];
    return found->depth == MT_WHOLE_STACK && first->series->depth == MT_WHOLE_STACK
               ? 1
               : MIN_MERGED_STACKS;
}

/* Makes one group of those from `first` on, but for a single stack that stands out. */
static void merge_found(Walk *walk, guint first, Member **members, guint count, guint depth)
{
    Found *found = (Found *)walk->found->data;
    double total = 0;
    for (guint i = first; i < walk->found->len; i++)
        total += (double)found[i].trend.bytes_per_hour;
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(guint));
    guint stacks = 0;
    for (guint i = walk->found->len; i-- > first;) {
        if (count_stacks(&found[i]) == 1 && (double)found[i].trend.bytes_per_hour > total / 2)
            continue;
        stacks += count_stacks(&found[i]);
        g_ptr_array_extend(merged, found[i].members, NULL, NULL);
        g_array_append_val(positions, i);
    }
    if (stacks < MIN_MERGED_STACKS)
        return;
    guint taken = merged->len;
    for (guint i = 0; i < count; i++) {
        if (!members[i]->is_taken && measure_innocence(walk, members[i]) < 0)
            g_ptr_array_add(merged, members[i]);
    }
    MvGrower trend;
    if (!judge_sum(walk, merged, &trend)) {
        g_ptr_array_set_size(merged, (gint)taken);
        if (!judge_sum(walk, merged, &trend))
            return;
    }
    for (guint i = 0; i < positions->len; i++)
        g_array_remove_index(walk->found, g_array_index(positions, guint, i));
    add_found(walk, merged, &trend, depth);
}

/* Whether the innermost frames only allocate for their callers, as strdup() does. */
static gboolean is_helper(const Walk *walk, const Member *member, guint depth)
{
    const MvGrowthSearch *search = walk->search;
    guint32 leaf = member->series->node;
    guint32 shown = search->frame_filter ? mv_frame_filter_leaf(search->frame_filter, leaf) : leaf;
    const MvNode *own = mv_nodes_get(search->nodes, leaf);
    gboolean is_one_module = TRUE, is_hidden = TRUE;
    guint32 id = leaf;
    for (; id && depth; depth--, id = mv_nodes_get(search->nodes, id)->parent) {
        is_hidden &= id != shown;
        is_one_module &= mv_nodes_get(search->nodes, id)->module == own->module;
    }
    const MvNode *caller = mv_nodes_get(search->nodes, id);
    return is_hidden ||
           (is_one_module && caller->how != MT_HOW_MARKER && caller->module != own->module);
}

static void step_outwards(const Walk *walk, Member **members, guint count, guint depth)
{
    for (guint i = 0; i < count; i++) {
        guint known = members[i]->series->depth;
        members[i]->frame = depth == known && known != MT_WHOLE_STACK
                                ? 0
                                : mv_nodes_get(walk->search->nodes, members[i]->frame)->parent;
    }
}

/* The members have `depth` frames in common. */
/* NOLINTNEXTLINE(misc-no-recursion): each level has fewer members, and a stack has a limit. */
static void walk_branch(Walk *walk, Member **members, guint count, guint depth)
{
    gpointer nodes = (gpointer)walk->search->nodes;
    for (;; step_outwards(walk, members, count, ++depth)) {
        g_qsort_with_data(members, (gint)count, sizeof(Member *), compare_members, nodes);
        if (!members[0]->frame || compare_members(members, &members[count - 1], nodes))
            break;
    }
    guint first_found = walk->found->len, callers = 0, growing_callers = 0;
    for (guint start = 0, end; start < count; start = end) {
        for (end = start + 1;
             end < count && !compare_members(&members[start], &members[end], nodes);)
            end++;
        if (!members[start]->frame)
            continue;
        guint before = walk->found->len;
        step_outwards(walk, members + start, end - start, depth + 1);
        walk_branch(walk, members + start, end - start, depth + 1);
        gboolean grows = walk->found->len > before;
        for (guint i = start; i < end && !grows; i++)
            grows = measure_innocence(walk, members[i]) < 0;
        callers++;
        growing_callers += grows;
    }
    gboolean is_one_stack = !callers && members[0]->series->depth == MT_WHOLE_STACK;
    judge_rest(walk, members, count,
               is_one_stack ? MT_WHOLE_STACK : MIN(depth, MT_WHOLE_STACK - 1));
    /* A line whose other callers keep nothing is not the cause. */
    if (depth && callers && 2 * growing_callers > callers && walk->found->len > first_found &&
        !is_helper(walk, members[count - 1], depth))
        merge_found(walk, first_found, members, count, MIN(depth, MT_WHOLE_STACK - 1));
}

static void read_values(const MvGrowthSearch *search, const MvGrid *grid, const MvInterval **chosen,
                        const MvSiteSeries *series, double *out)
{
    for (guint i = 0; i < grid->count; i++)
        out[i] = search->history->adds_up ? (double)mv_history_value(search->history, series,
                                                                     chosen[i]->floor.start_tick)
                                          : 0;
    if (!search->history->adds_up)
        mv_grid_add(grid, series->floors, out);
}

static void keep_group(const MvGrid *grid, const Found *found, GArray *groups)
{
    MvGroup group = { found->trend, g_array_new(FALSE, FALSE, sizeof(MvGroupMember)),
                      ((const Member *)found->members->pdata[0])->series->node, found->depth };
    guint first = (group.trend.since_tick - grid->start_tick) / grid->width - 1;
    guint last = (group.trend.until_tick - grid->start_tick) / grid->width - 1;
    for (guint i = 0; i < found->members->len; i++) {
        const Member *member = found->members->pdata[i];
        MvGroupMember kept = { member->series, member->values[last] - member->values[first] };
        g_array_append_val(group.members, kept);
    }
    g_array_append_val(groups, group);
}

static void clear_found(gpointer data)
{
    g_ptr_array_unref(((Found *)data)->members);
}

static void search_window(const MvGrowthSearch *search, guint window, GArray *all, GArray *groups)
{
    const MvGrid *grid = &search->windows.grids[window];
    const MvInterval *chosen[MV_TREND_MAX_POINTS];
    mv_grid_choose(grid, search->history, chosen);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Member *member = &g_array_index(all, Member, i);
        const GArray *floors = member->series->floors;
        gboolean is_over =
            window && g_array_index(floors, MvFloor, floors->len - 1).end_tick <= grid->start_tick;
        if (member->is_taken || is_over)
            continue;
        read_values(search, grid, chosen, member->series, member->values);
        if (!window)
            memcpy(member->whole, member->values, grid->count * sizeof(double));
        member->frame = member->series->depth ? member->series->node : 0;
        g_ptr_array_add(members, member);
    }
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Found));
    g_array_set_clear_func(found, clear_found);
    Walk walk = { search, window, grid->count, found };
    if (members->len)
        walk_branch(&walk, (Member **)members->pdata, members->len, 0);
    for (guint i = 0; i < found->len; i++)
        keep_group(grid, &g_array_index(found, Found, i), groups);
}

static void clear_group(gpointer data)
{
    g_array_unref(((MvGroup *)data)->members);
}

static void clear_member(gpointer data)
{
    g_free(((Member *)data)->values);
}

GArray *mv_find_groups(const MvGrowthSearch *search, MtSiteKind kind)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(MvGroup));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Member));
    g_array_set_clear_func(all, clear_member);
    for (guint i = 0; i < search->history->series->len; i++) {
        Member member = { .series = search->history->series->pdata[i] };
        if (member.series->kind != kind || !member.series->floors->len)
            continue;
        member.values = g_new(double, 2 * (gsize)MV_TREND_MAX_POINTS);
        member.whole = member.values + MV_TREND_MAX_POINTS;
        g_array_append_val(all, member);
    }
    for (guint window = 0; all->len && window < search->windows.count; window++)
        search_window(search, window, all, groups);
    return groups;
}
