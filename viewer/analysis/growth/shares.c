#include "viewer/analysis/growth/shares.h"

#include "viewer/analysis/growth/coverage.h"
#include "viewer/base/order.h"

static const double most = 0.8;

typedef struct {
    const MvGrowthSearch *search;
    MtSiteKind kind;
    const MvSiteSeries **coverage;
    GHashTable *owners; /* The MvGroup of each series that is in one. */
} Sharing;

static gboolean has_frames_of(const MvNodes *nodes, guint32 id, const MvGroup *group)
{
    if (group->depth == MT_WHOLE_STACK)
        return id == group->node;
    guint32 outer = id, other = group->node;
    while (outer > group->outer_node)
        outer = mv_nodes_get(nodes, outer)->parent;
    if (outer != group->outer_node)
        return FALSE;
    for (guint depth = 0; depth < group->depth && id != other; depth++) {
        if (mv_compare_frames(nodes, id, other))
            return FALSE;
        id = mv_nodes_get(nodes, id)->parent;
        other = mv_nodes_get(nodes, other)->parent;
    }
    return TRUE;
}

static guint64 count_sites_at(const MvHistory *history, guint64 tick)
{
    guint64 count = 0;
    for (guint i = 0; i < history->intervals->len; i++) {
        const MvInterval *interval = &g_array_index(history->intervals, MvInterval, i);
        count = interval->floor.end_tick < tick ? interval->site_count : count;
    }
    return count;
}

/* Scales the parts to a sum of `gain`. The sites from `old_sites` on are newer than the growth, so
 * all that they hold is gain, and older ones share only what that leaves. Returns what they hold.
 */
static double scale_parts(GArray *parts, guint64 old_sites, double gain)
{
    MvShare *all = (MvShare *)parts->data;
    double old_bytes = 0, new_bytes = 0;
    for (guint i = 0; i < parts->len; i++)
        *(all[i].site < old_sites ? &old_bytes : &new_bytes) += all[i].share;
    gboolean needs_old = new_bytes < most * gain && old_bytes > 0;
    guint kept = 0;
    for (guint i = 0; i < parts->len; i++) {
        gboolean is_old = all[i].site < old_sites;
        if (!is_old || needs_old) {
            all[kept] = all[i];
            all[kept++].share *= is_old      ? (gain - new_bytes) / old_bytes
                                 : needs_old ? 1
                                             : gain / new_bytes;
        }
    }
    g_array_set_size(parts, kept);
    return new_bytes + (needs_old ? old_bytes : 0);
}

/* From before a fork or attaching. However much it holds, it has gained nothing. */
static gboolean is_only_inherited(const MvProcess *process, guint32 site)
{
    const MvAccount *account = &process->ledger.accounts[site];
    return account->kind == MT_SITE_HEAP && !account->counters[MV_COUNTER_ALLOCATIONS];
}

/* A site's own series tells its gain. What the groups' series gained is shared by what their sites
 * hold. Returns what the sites hold.
 */
static double list_shares(const Sharing *sharing, const MvGroup *group, GArray *shares)
{
    const MvProcess *process = sharing->search->process;
    g_autoptr(GHashTable) unplaced = g_hash_table_new(NULL, NULL);
    double pooled = 0, held = 0;
    for (guint i = 0; i < group->members->len; i++) {
        MvGroupMember *member = &g_array_index(group->members, MvGroupMember, i);
        if (member->series->depth == MT_WHOLE_STACK)
            g_hash_table_insert(unplaced, (gpointer)member->series, member);
        else
            pooled += member->gain;
    }
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(MvShare));
    guint64 old_sites = count_sites_at(sharing->search->history, group->trend.since_tick);
    for (guint32 site = 0; site < process->ledger.site_count; site++) {
        const MvSiteSeries *series = sharing->coverage[site];
        const MvGroup *owner = g_hash_table_lookup(sharing->owners, series);
        guint32 node = process->sites[site].node;
        if (process->ledger.accounts[site].kind != sharing->kind ||
            (owner != group && ((series && series->floors->len) || pooled <= 0 ||
                                !has_frames_of(sharing->search->nodes, node, group))))
            continue;
        const MvGroupMember *own = g_hash_table_lookup(unplaced, series);
        g_hash_table_remove(unplaced, series);
        double bytes = mv_site_weight(process, site), gain = own ? MAX(own->gain, 0) : 0;
        gboolean is_judged = series && series->depth == MT_WHOLE_STACK;
        MvShare part = { node, site,
                         site >= old_sites ? MAX(bytes - gain, 0)
                         : is_judged       ? 0
                                           : bytes };
        if (gain > 0)
            g_array_append_vals(shares, &(MvShare){ node, site, gain }, 1);
        if (part.share > 0 && pooled > 0 && !is_only_inherited(process, site))
            g_array_append_val(parts, part);
        held += own ? bytes : 0;
    }
    held += scale_parts(parts, old_sites, pooled);
    g_array_append_vals(shares, parts->data, parts->len);

    /* A snapshot may have summed the sites away, and a merged process has other ones. */
    for (guint i = 0; i < group->members->len; i++) {
        const MvGroupMember *member = &g_array_index(group->members, MvGroupMember, i);
        gboolean is_site = member->series->depth == MT_WHOLE_STACK;
        if (member->gain > 0 &&
            (is_site ? g_hash_table_contains(unplaced, member->series) : !parts->len))
            g_array_append_vals(shares,
                                &(MvShare){ member->series->node, MV_NO_SITE, member->gain }, 1);
    }
    if (!shares->len)
        g_array_append_vals(shares, &(MvShare){ group->node, MV_NO_SITE, 1 }, 1);
    return held;
}

/* The series count from an arbitrary level, but their latest values go with what is held now. What
 * a process that has ended holds is from before it freed everything. */
static void set_level(MvGrower *grower, const MvGrowthSearch *search, const MvGroup *group,
                      double held)
{
    double latest = 0, lowest = G_MAXDOUBLE;
    for (guint i = 0; i < group->members->len; i++)
        latest += (double)mv_history_value(
            search->history, g_array_index(group->members, MvGroupMember, i).series, G_MAXUINT64);
    if (search->windows.grids[0].ends_with_process)
        latest = MAX(latest, grower->curve[MV_CURVE_POINTS - 1]);
    for (guint i = 0; i < MV_CURVE_POINTS; i++)
        lowest = MIN(lowest, grower->curve[i]);
    double base = MAX(held - latest, -lowest);
    for (guint i = 0; i < MV_CURVE_POINTS; i++)
        grower->curve[i] += (float)base;
    grower->bytes = MAX(mv_round_rate(grower->curve[MV_CURVE_POINTS - 1]), grower->gained_bytes);
}

void mv_share_groups(const MvGrowthSearch *search, MtSiteKind kind, const GArray *groups,
                     GArray *growers)
{
    if (!groups->len)
        return;
    g_autofree const MvSiteSeries **coverage = mv_find_coverage(search->process, search->nodes);
    g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < groups->len; i++) {
        MvGroup *group = &g_array_index(groups, MvGroup, i);
        for (guint j = 0; j < group->members->len; j++)
            g_hash_table_insert(
                owners, (gpointer)g_array_index(group->members, MvGroupMember, j).series, group);
    }
    const Sharing sharing = { search, kind, coverage, owners };
    for (guint i = 0; i < groups->len; i++) {
        const MvGroup *group = &g_array_index(groups, MvGroup, i);
        MvGrower grower = group->trend;
        grower.kind = kind;
        grower.shares = g_array_new(FALSE, FALSE, sizeof(MvShare));
        double held = list_shares(&sharing, group, grower.shares);
        if (search->history->adds_up)
            set_level(&grower, search, group, held);
        g_array_append_val(growers, grower);
    }
}

static int compare_nodes(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const MvShare *)a)->node, ((const MvShare *)b)->node);
}

/* Returns how much of the grower lies under each node, by id. */
static double *weigh_nodes(const GArray *shares, const MvNodes *nodes)
{
    guint32 last = g_array_index(shares, MvShare, shares->len - 1).node;
    double *weights = g_new0(double, last + 1);
    for (guint i = 0; i < shares->len; i++)
        weights[g_array_index(shares, MvShare, i).node] += g_array_index(shares, MvShare, i).share;
    for (guint32 id = last; id; id--)
        weights[mv_nodes_get(nodes, id)->parent] += weights[id];
    return weights;
}

static int compare_cursors(gconstpointer a, gconstpointer b, gpointer nodes)
{
    return mv_compare_frames(nodes, ((const MvShare *)a)->site, ((const MvShare *)b)->site);
}

/* Narrows `rest` to the heaviest frame of its cursors, if that carries most of the grower. */
static gboolean follow_inner_frame(GArray *rest, const MvNodes *nodes, double least)
{
    MvShare *all = (MvShare *)rest->data;
    /* A frame that carries most of the weight wins this vote. */
    guint leader = 0;
    double lead = 0, weight = 0;
    for (guint i = 0; i < rest->len; i++) {
        lead +=
            compare_cursors(&all[i], &all[leader], (gpointer)nodes) ? -all[i].share : all[i].share;
        leader = lead < 0 ? i : leader;
        lead = ABS(lead);
    }
    const MvShare winner = all[leader];
    for (guint i = 0; i < rest->len; i++)
        weight += compare_cursors(&all[i], &winner, (gpointer)nodes) ? 0 : all[i].share;
    if (weight < least || mv_nodes_get(nodes, winner.site)->how == MT_HOW_MARKER)
        return FALSE;
    guint kept = 0;
    for (guint i = 0; i < rest->len; i++) {
        if (!compare_cursors(&all[i], &winner, (gpointer)nodes))
            all[kept++] =
                (MvShare){ all[i].node, mv_nodes_get(nodes, all[i].site)->parent, all[i].share };
    }
    g_array_set_size(rest, kept);
    return TRUE;
}

void mv_name_grower(MvGrower *grower, const MvNodes *nodes)
{
    GArray *shares = grower->shares;
    g_array_sort(shares, compare_nodes);
    MvShare *all = (MvShare *)shares->data;
    double total = 0;
    grower->stack_count = 0;
    for (guint i = 0; i < shares->len; i++) {
        total += all[i].share;
        grower->stack_count += !i || all[i].node != all[i - 1].node;
    }
    for (guint i = 0; i < shares->len; i++)
        all[i].share /= total;
    grower->node = grower->outer_node = all[0].node;
    grower->inner_frames = mv_nodes_get(nodes, grower->node)->frames;
    if (grower->stack_count == 1)
        return;

    g_autofree double *weights = weigh_nodes(shares, nodes);
    for (grower->outer_node = all[shares->len - 1].node;
         grower->outer_node && weights[grower->outer_node] < most;)
        grower->outer_node--;
    /* In this copy, `site` is a cursor that moves outwards from `node`. */
    g_autoptr(GArray) rest = g_array_copy(shares);
    for (guint i = 0; i < rest->len; i++)
        g_array_index(rest, MvShare, i).site = all[i].node;
    for (grower->inner_frames = 0; follow_inner_frame(rest, nodes, most);)
        grower->inner_frames++;
    const MvShare *heaviest = (const MvShare *)rest->data;
    for (guint i = 1; i < rest->len; i++)
        heaviest = g_array_index(rest, MvShare, i).share > heaviest->share
                       ? &g_array_index(rest, MvShare, i)
                       : heaviest;
    grower->node = heaviest->node;
}
