#include "viewer/analysis/growth/groups.h"

#include "viewer/base/order.h"

enum {
    MIN_MERGED_STACKS = 3, /* Fewer are easier to read one by one. */
    JUDGEABLE_CHANGES = 5,
    MAX_OUTER_SEARCHES = 32,
    LEAST_LINE_SHARE = 16, /* A smaller part of a line's rise is not its cause. */
    SURE_RISES = 12,       /* Among thousands of stacks, one rises nearly this often by chance. */
    MIN_SPREAD_SERIES = 8, /* For a group to be a sample of all that its caller does. */
};

typedef struct {
    const MvSiteSeries *series;
    guint32 frame;     /* The next one, going outwards; 0 past the last that it is known by. */
    gboolean is_taken; /* By a group. */
    gboolean is_candidate;
    guint line;     /* The same for members with the same innermost frame. */
    double *values; /* In the window that is searched. */
} Member;

/* A group that is being formed, in one window. */
typedef struct {
    MvGrower trend;
    GPtrArray *members;
    guint depth;
    guint32 outer_node;
} Found;

typedef struct {
    const MvGrowthSearch *search;
    guint window;
    guint count; /* Of its cells. */
    GArray *found;
    Member **line; /* All on the line that is being searched, or under the caller. */
    guint line_count;
    guint32 outer_node; /* That caller, or 0. */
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

typedef struct {
    const MvGrowthSearch *search;
    Member *const *members;
    guint count;
} Sum;

static gboolean read_sum(gconstpointer context, guint window, double *out)
{
    const Sum *sum = context;
    memset(out, 0, MV_TREND_MAX_POINTS * sizeof *out);
    for (guint i = 0; i < sum->count; i++)
        mv_windows_add(&sum->search->windows, window, sum->search->history, sum->members[i]->series,
                       out);
    return TRUE;
}

/* A group's series can start at any time, and its past is then in that of its line. So a group that
 * seems to have begun late must have changed the course of the whole line. */
static gboolean does_line_agree(const Walk *walk, const MvGrower *trend)
{
    const MvWindows *windows = &walk->search->windows;
    guint64 start_tick = windows->grids[0].start_tick;
    if (trend->since_tick - start_tick < (trend->until_tick - start_tick) / 4)
        return TRUE;
    const Sum line = { walk->search, walk->line, walk->line_count };
    double values[MV_TREND_MAX_POINTS];
    read_sum(&line, walk->window, values);
    double rate =
        mv_grid_slope(&windows->grids[walk->window], values, trend->since_tick, trend->until_tick);
    return rate < LEAST_LINE_SHARE * (double)trend->bytes_per_hour &&
           mv_windows_is_new(windows, walk->window, read_sum, &line, trend);
}

/* Whether a series gained `factor` times as much in its middle third as in its last. The first
 * third says nothing, since a stack that leaks may also have allocated much at the start. */
static gboolean slows_down(const double *values, guint count, double factor)
{
    guint last = count - 1, third = count / 3;
    double middle = values[last - third] - values[last - 2 * third];
    return middle > 0 && middle > factor * (values[last] - values[last - third]);
}

/* Some part of a cache always happens to rise for a while, at the cost of the other parts. So a few
 * rises of a series that also falls count only if they stand out in its whole line. A part that
 * slows down along with its line is filling up with it. What is freed at the exit is no fall. */
static gboolean is_chance(const Walk *walk, const double *values, const MvGrower *trend)
{
    const MvGrid *grid = &walk->search->windows.grids[walk->window];
    guint count = (trend->until_tick - grid->start_tick) / grid->width;
    if (mv_find_deepest_drop(values, count) <= 0)
        return FALSE;
    double line[MV_TREND_MAX_POINTS];
    read_sum(&(Sum){ walk->search, walk->line, walk->line_count }, walk->window, line);
    if (slows_down(line, count, 2.5) && slows_down(values, count, 1.3))
        return TRUE;
    if (trend->rises >= SURE_RISES)
        return FALSE;
    double rate = mv_grid_slope(grid, line, trend->since_tick, trend->until_tick);
    return rate < (double)trend->bytes_per_hour / 2 ||
           (double)trend->gained_bytes <= mv_find_deepest_drop(line, count);
}

static gboolean judge_sum(const Walk *walk, const GPtrArray *members, MvGrower *out)
{
    double values[MV_TREND_MAX_POINTS] = { 0 };
    const Sum sum = { walk->search, (Member **)members->pdata, members->len };
    for (guint i = 0; i < sum.count; i++) {
        for (guint cell = 0; cell < walk->count; cell++)
            values[cell] += sum.members[i]->values[cell];
    }
    *out = (MvGrower){ 0 };
    if (!sum.count ||
        !mv_windows_judge(&walk->search->windows, walk->window, values, read_sum, &sum, out) ||
        is_chance(walk, values, out))
        return FALSE;
    const MvSiteSeries *first = ((const Member *)members->pdata[0])->series;
    gboolean is_one_stack = TRUE;
    for (guint i = 0; i < members->len; i++) {
        const MvSiteSeries *series = ((const Member *)members->pdata[i])->series;
        is_one_stack &= series->depth == MT_WHOLE_STACK && series->node == first->node;
    }
    return is_one_stack || (out->rises >= MV_MIN_SUM_RISES && does_line_agree(walk, out));
}

static void add_found(Walk *walk, GPtrArray *members, const MvGrower *trend, guint depth)
{
    for (guint i = 0; i < members->len; i++)
        ((Member *)members->pdata[i])->is_taken = TRUE;
    g_array_append_vals(walk->found,
                        &(Found){ *trend, g_ptr_array_ref(members), depth, walk->outer_node }, 1);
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
    /* A stack that leaks now and then can be quiet for a while by chance. */
    guint quiet = 0;
    while (quiet + 1 < walk->count && values[walk->count - 2 - quiet] >= values[walk->count - 1])
        quiet++;
    gboolean has_settled =
        quiet + 1 >= third / 2 && quiet * changes >= JUDGEABLE_CHANGES * (walk->count - quiet);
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

/* Makes one group of the members that are not in another, and of the groups from `first` on that
 * lie among them. A single stack that stands out stays apart. */
static void merge_found(Walk *walk, guint first, Member **members, guint count, guint depth)
{
    Found *found = (Found *)walk->found->data;
    for (guint i = 0; i < count; i++)
        members[i]->is_candidate = TRUE;
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(guint));
    double total = 0;
    for (guint i = walk->found->len; i-- > first;) {
        guint inside = 0;
        for (guint j = 0; j < found[i].members->len; j++)
            inside += ((const Member *)found[i].members->pdata[j])->is_candidate;
        if (2 * inside > found[i].members->len) {
            g_array_append_val(positions, i);
            total += (double)found[i].trend.bytes_per_hour;
        }
    }
    g_autoptr(GPtrArray) merged = g_ptr_array_new();
    guint stacks = 0;
    for (guint i = positions->len; i--;) {
        const Found *each = &found[g_array_index(positions, guint, i)];
        if (count_stacks(each) == 1 && (double)each->trend.bytes_per_hour > total / 2) {
            g_array_remove_index(positions, i);
        } else {
            stacks += count_stacks(each);
            g_ptr_array_extend(merged, each->members, NULL, NULL);
        }
    }
    guint taken = merged->len;
    for (guint i = 0; i < count; i++) {
        members[i]->is_candidate = FALSE;
        if (!members[i]->is_taken && measure_innocence(walk, members[i]) < 0)
            g_ptr_array_add(merged, members[i]);
    }
    MvGrower trend;
    if (stacks < MIN_MERGED_STACKS)
        return;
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

static void set_line(Walk *walk, Member **members, guint count)
{
    walk->line = members;
    walk->line_count = count;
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

static double add_untaken(const Walk *walk, Member **members, guint count, double *values)
{
    memset(values, 0, walk->count * sizeof *values);
    for (guint i = 0; i < count; i++) {
        for (guint cell = 0; !members[i]->is_taken && cell < walk->count; cell++)
            values[cell] += members[i]->values[cell];
    }
    return values[walk->count - 1] - values[0];
}

/* A few steps and caches on different lines can add up to a steady rise. So the sum over all lines
 * leaves out those that made much of it in one step, or that slow down. */
static void judge_all_lines(Walk *walk, Member **members, guint count)
{
    double values[MV_TREND_MAX_POINTS];
    double all = add_untaken(walk, members, count, values);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (guint start = 0, end = 0; start < count; start = end) {
        while (end < count && members[end]->line == members[start]->line)
            end++;
        double gain = add_untaken(walk, members + start, end - start, values), step = 0;
        for (guint cell = 2; cell < walk->count; cell++)
            step = MAX(step, values[cell] - values[cell - 2]);
        if (members[start]->series->depth && gain > all / LEAST_LINE_SHARE &&
            ((step > gain * 3 / 4 && mv_find_deepest_drop(values, walk->count) < gain / 4) ||
             slows_down(values, walk->count, 2.5)))
            continue;
        for (guint i = start; i < end; i++)
            g_ptr_array_add(kept, members[i]);
    }
    judge_rest(walk, (Member **)kept->pdata, kept->len, 0);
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
        for (guint i = start; !depth && i < end; i++)
            members[i]->line = start;
        if (!members[start]->frame)
            continue;
        guint before = walk->found->len;
        if (!depth)
            set_line(walk, members + start, end - start);
        step_outwards(walk, members + start, end - start, depth + 1);
        walk_branch(walk, members + start, end - start, depth + 1);
        gboolean grows = walk->found->len > before;
        for (guint i = start; i < end && !grows; i++)
            grows = measure_innocence(walk, members[i]) < 0;
        callers++;
        growing_callers += grows;
    }
    if (!depth) {
        set_line(walk, members, count);
        judge_all_lines(walk, members, count);
        return;
    }
    gboolean is_one_stack = !callers && members[0]->series->depth == MT_WHOLE_STACK;
    judge_rest(walk, members, count,
               is_one_stack ? MT_WHOLE_STACK : MIN(depth, MT_WHOLE_STACK - 1));
    /* A line whose other callers keep nothing is not the cause. */
    if (callers && 2 * growing_callers > callers && walk->found->len > first_found &&
        !is_helper(walk, members[count - 1], depth))
        merge_found(walk, first_found, members, count, MIN(depth, MT_WHOLE_STACK - 1));
}

static guint32 find_common_caller(const MvNodes *nodes, guint32 first, guint32 second)
{
    while (first != second) {
        guint32 *later = first > second ? &first : &second;
        *later = mv_nodes_get(nodes, *later)->parent;
    }
    return first;
}

/* The call that a stack makes under `outer`, or 0 if it is not under it. */
static guint32 find_call_under(const MvNodes *nodes, guint32 id, guint32 outer)
{
    while (id > outer && mv_nodes_get(nodes, id)->parent != outer)
        id = mv_nodes_get(nodes, id)->parent;
    return id > outer ? id : 0;
}

/* The search from the outer end. A group that fans out below one caller takes in the other lines
 * that fan out through the same calls, as those of a recursive parser do. */
static void merge_under_caller(Walk *walk, const GPtrArray *group, const GPtrArray *all)
{
    const MvNodes *nodes = walk->search->nodes;
    guint32 outer = 0;
    guint count = 0;
    for (guint i = 0; i < group->len; i++) {
        const Member *member = group->pdata[i];
        if (member->series->depth && member->values[walk->count - 1] > member->values[0])
            outer = count++ ? find_common_caller(nodes, outer, member->series->node)
                            : member->series->node;
    }
    if (count < MIN_SPREAD_SERIES || !mv_nodes_get(nodes, outer)->frames)
        return;
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < group->len; i++)
        g_hash_table_add(calls,
                         GUINT_TO_POINTER(find_call_under(
                             nodes, ((const Member *)group->pdata[i])->series->node, outer)));
    g_autoptr(GPtrArray) under = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        guint32 call = find_call_under(nodes, ((const Member *)all->pdata[i])->series->node, outer);
        if (call && g_hash_table_contains(calls, GUINT_TO_POINTER(call)))
            g_ptr_array_add(under, all->pdata[i]);
    }
    if (under->len <= group->len)
        return;
    set_line(walk, (Member **)under->pdata, under->len);
    walk->outer_node = outer;
    merge_found(walk, 0, (Member **)under->pdata, under->len, 0);
}

static void merge_under_callers(Walk *walk, const GPtrArray *all)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < walk->found->len && groups->len < MAX_OUTER_SEARCHES; i++) {
        const Found *found = &g_array_index(walk->found, Found, i);
        if (found->depth && found->members->len >= MIN_SPREAD_SERIES)
            g_ptr_array_add(groups, g_ptr_array_ref(found->members));
    }
    for (guint i = 0; i < groups->len; i++)
        merge_under_caller(walk, groups->pdata[i], all);
}

static void keep_group(const MvGrid *grid, const Found *found, GArray *groups)
{
    MvGroup group = { found->trend, g_array_new(FALSE, FALSE, sizeof(MvGroupMember)),
                      ((const Member *)found->members->pdata[0])->series->node, found->depth,
                      found->outer_node };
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
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        Member *member = &g_array_index(all, Member, i);
        if (member->is_taken)
            continue;
        read_sum(&(Sum){ search, &member, 1 }, window, member->values);
        member->frame = member->series->depth ? member->series->node : 0;
        g_ptr_array_add(members, member);
    }
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Found));
    g_array_set_clear_func(found, clear_found);
    Walk walk = { search, window, grid->count, .found = found };
    if (members->len)
        walk_branch(&walk, (Member **)members->pdata, members->len, 0);
    merge_under_callers(&walk, members);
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
        member.values = g_new(double, MV_TREND_MAX_POINTS);
        g_array_append_val(all, member);
    }
    for (guint window = 0; all->len && window < search->windows.count; window++)
        search_window(search, window, all, groups);
    return groups;
}
