#include "viewer/analysis/findings/old-blocks.h"

#include "common/size-groups.h"
#include "viewer/analysis/findings/grower-parts.h"
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/analysis/holders/structures.h"

enum {
    NOTABLE_SHARE = 50,      /* Of all old blocks. */
    MATCHED_GROUP_SHARE = 4, /* Of a structure. A lighter group tells too little about it. */
    LEAST_MATCHED_BLOCKS = 2,
    LEAST_UNSEEN_BYTES = 256 << 10,
    UNSEEN_SHARE = 4,
};

typedef struct {
    GArray *parts;
    const MvResult *result;
    const MvProcessResult *process;
    const MvNodes *nodes;
    GArray *live;          /* MvHeldStack: what each stack and group holds now. */
    GHashTable *remaining; /* Those of `live` by node. What goes to a part is taken out. */
    GHashTable *scanned;   /* The nodes that the scan has rows for. */
    guint64 least_bytes;
} Builder;

/* Those of a child that comes and goes only repeat its parent's. */
static gboolean has_own_old_blocks(const MvProcessResult *process)
{
    const MvProcessInfo *info = &process->info;
    if (info->origin == MT_ORIGIN_FORK)
        return info->was_attached && process->leaks.scan && !info->lacks_old_blocks &&
               info->end != MT_END_EXIT && info->end != MT_END_EXEC;
    return info->is_inspected || info->was_attached;
}

static GArray *new_stacks(void)
{
    return g_array_new(FALSE, FALSE, sizeof(MvHeldStack));
}

static GArray *list_live(const MvResult *result, const MvProcessResult *measured)
{
    const MvProcess *process = mv_capture_get_process(result->capture, measured->info.serial);
    const guint8 *chosen = measured->holders.chosen;
    GArray *live = new_stacks();
    for (guint32 site = 0; site < process->ledger.site_count; site++) {
        const MvAccount *account = &process->ledger.accounts[site];
        const MvHeldStack stack = { process->sites[site].node,
                                    MAX((gint64)account->counters[MV_COUNTER_LIVE_BYTES], 0),
                                    mv_whole_count(account->counters[MV_COUNTER_LIVE_BLOCKS]) };
        if (mv_account_is_heap(account) && (!chosen || chosen[site]))
            g_array_append_vals(live, &stack, 1);
    }
    mv_held_stacks_merge(live);
    return live;
}

static MvHeldStack sum_old(const GArray *stacks, const MvNodes *nodes)
{
    MvHeldStack sum = { 0 };
    for (guint i = 0; i < stacks->len; i++) {
        const MvHeldStack *stack = &g_array_index(stacks, MvHeldStack, i);
        if (mv_node_is_old(mv_nodes_get(nodes, stack->node))) {
            sum.bytes += stack->bytes;
            sum.blocks += stack->blocks;
        }
    }
    return sum;
}

MvHeldStack mv_sum_old_blocks(const MvResult *result, const MvProcessResult *process)
{
    g_autoptr(GArray) live = list_live(result, process);
    return sum_old(live, result->capture->nodes);
}

guint64 mv_measure_unseen_memory(const MvProcessResult *process)
{
    const MvResidency *residency = process->residency;
    if (!residency || !has_own_old_blocks(process))
        return 0;
    guint64 bytes = residency->parts[MV_RSS_OTHER];
    return bytes >= MAX(LEAST_UNSEEN_BYTES, residency->parts[MV_RSS_BLOCKS] / UNSEEN_SHARE) ? bytes
                                                                                            : 0;
}

/* The old groups among `stacks`, less what has been freed since the scan. */
static MvOldGroups *take_old(const Builder *self, const GArray *stacks, MvHolding holding)
{
    MvOldGroups *old = g_new(MvOldGroups, 1);
    *old = (MvOldGroups){ .groups = new_stacks(), .holding = holding };
    for (guint i = 0; i < stacks->len; i++) {
        MvHeldStack group = g_array_index(stacks, MvHeldStack, i);
        MvHeldStack *rest = g_hash_table_lookup(self->remaining, GUINT_TO_POINTER(group.node));
        g_hash_table_add(self->scanned, GUINT_TO_POINTER(group.node));
        if (!rest || !mv_node_is_old(mv_nodes_get(self->nodes, group.node)))
            continue;
        rest->bytes -= group.bytes = MIN(group.bytes, rest->bytes);
        rest->blocks -= group.blocks = MIN(group.blocks, rest->blocks);
        old->bytes += group.bytes;
        g_array_append_val(old->groups, group);
    }
    mv_held_stacks_merge(old->groups);
    return old;
}

static gboolean has_size_of(const Builder *self, const MvHeldStack *stack, guint32 group_node)
{
    const MvNode *leaf = mv_nodes_get(self->nodes, stack->node);
    const guint64 group = mv_nodes_size_group(self->nodes, group_node);
    const guint64 size = stack->bytes / MAX(stack->blocks, 1);
    return leaf->frames && leaf->how != MT_HOW_GROUP && stack->blocks >= LEAST_MATCHED_BLOCKS &&
           size >= mt_size_group_least(group) && size <= mt_size_group_most(group);
}

/* Gives the part the heaviest of these stacks whose blocks have the size of its own. */
static gboolean match(const Builder *self, MvPart *part, const GArray *stacks, MvMatch kind)
{
    MvOldGroups *old = part->old;
    const MvFrameFilter *frame_filter = self->result->frame_filter;
    /* Where blocks of many sizes are in one structure, no size is heavy. */
    const gboolean is_mixed = kind == MV_MATCH_HOLDER && old->holding == MV_HOLDING_PATH;
    for (guint i = 0; !old->match && i < old->groups->len; i++) {
        const MvHeldStack *group = &g_array_index(old->groups, MvHeldStack, i);
        const MvHeldStack *heaviest = &g_array_index(old->groups, MvHeldStack, 0);
        if (group->bytes < (is_mixed ? heaviest->bytes : old->bytes) / MATCHED_GROUP_SHARE)
            break;
        for (guint j = 0; j < stacks->len; j++) {
            const MvHeldStack *stack = &g_array_index(stacks, MvHeldStack, j);
            if (!has_size_of(self, stack, group->node))
                continue;
            if (!old->match)
                mv_part_place(part, frame_filter, stack->node);
            old->match = kind;
            old->has_rivals |= mv_find_own_frame(frame_filter, stack->node)->name != part->function;
        }
    }
    return old->match != MV_MATCH_NONE;
}

/* A size alone is evidence only for a stack that grows, and only while no scan says otherwise. */
static void match_growers(const Builder *self, MvPart *part)
{
    const GArray *growers = self->process->growth.list;
    g_autoptr(GArray) stacks = new_stacks();
    for (guint i = 0; i < self->live->len; i++) {
        const MvHeldStack *stack = &g_array_index(self->live, MvHeldStack, i);
        gboolean grows = FALSE;
        for (guint j = 0; j < growers->len; j++) {
            const GArray *shares = g_array_index(growers, MvGrower, j).shares;
            grows |= shares && mv_shares_have_node(shares, stack->node);
        }
        if (grows && (part->old->holding == MV_HOLDING_UNKNOWN ||
                      !g_hash_table_contains(self->scanned, GUINT_TO_POINTER(stack->node))))
            g_array_append_vals(stacks, stack, 1);
    }
    match(self, part, stacks, MV_MATCH_SIZE);
}

/* Takes `old`. `fellows` are the stacks that are held in the same way, or NULL. */
static void add_part(const Builder *self, MvOldGroups *old, const GArray *fellows)
{
    if (!old->groups->len || old->bytes < self->least_bytes) {
        mv_old_groups_free(old);
        return;
    }
    MvPart part = { .kind = MV_FINDING_HELD,
                    .process = self->process,
                    .size_bytes = old->bytes,
                    .family = "heap",
                    .old = old };
    mv_part_place(&part, self->result->frame_filter,
                  g_array_index(old->groups, MvHeldStack, 0).node);
    if (fellows)
        match(self, &part, fellows, MV_MATCH_HOLDER);
    g_array_append_val(self->parts, part);
}

static gboolean is_mostly_linked(const MvScan *scan, const GArray *rows, const MvHeldStack *group)
{
    guint64 blocks = 0;
    for (guint i = 0; i < rows->len; i++) {
        const MvStepRow *row =
            &g_array_index(scan->holders.steps, MvStepRow, g_array_index(rows, guint, i));
        blocks += row->node == group->node && row->link == MT_LINK_LINKED ? row->blocks : 0;
    }
    return blocks > group->blocks / 2;
}

static void add_structures(const Builder *self)
{
    const MvHolders *holders = &self->process->holders;
    g_autoptr(GPtrArray) structures = mv_holders_list_structures(holders);
    for (guint i = 0; i < structures->len; i++) {
        const MvStructure *structure = structures->pdata[i];
        MvOldGroups *old = take_old(self, structure->stacks, MV_HOLDING_PATH);
        old->rows = g_array_ref(structure->rows);
        old->is_linked =
            old->groups->len && is_mostly_linked(holders->scan, structure->rows,
                                                 &g_array_index(old->groups, MvHeldStack, 0));
        add_part(self, old, structure->stacks);
    }
}

static GArray *list_leaks(const MvLeaks *leaks, guint first, guint count, gboolean wants_uncertain)
{
    GArray *stacks = new_stacks();
    for (guint i = first; i < first + count; i++) {
        const MvLeak *leak = &g_array_index(leaks->list, MvLeak, i);
        if ((leak->class == MT_LEAK_INTERIOR) == wants_uncertain)
            g_array_append_val(stacks, ((MvHeldStack){ leak->node, leak->bytes, leak->blocks }));
    }
    mv_held_stacks_merge(stacks);
    return stacks;
}

static void match_leaks(const Builder *self, guint first)
{
    const MvLeaks *leaks = &self->process->leaks;
    g_autoptr(GArray) all = list_leaks(leaks, 0, leaks->list->len, FALSE);
    for (guint i = first; i < self->parts->len; i++) {
        MvPart *part = &g_array_index(self->parts, MvPart, i);
        if (!part->leak || !mv_node_is_old(mv_nodes_get(self->nodes, part->leak->node)))
            continue;
        g_autoptr(GArray) own = list_leaks(leaks, part->leak - (const MvLeak *)leaks->list->data,
                                           1 + part->leak->held_count, FALSE);
        part->old = take_old(self, own, MV_HOLDING_LEAKED);
        match(self, part, all, MV_MATCH_HOLDER);
    }
    mv_old_groups_free(take_old(self, all, MV_HOLDING_LEAKED));
}

static void add_each(const Builder *self, const GArray *stacks, MvHolding holding)
{
    for (guint i = 0; i < stacks->len; i++) {
        g_autoptr(GArray) one =
            g_array_append_vals(new_stacks(), &g_array_index(stacks, MvHeldStack, i), 1);
        if (mv_node_is_old(mv_nodes_get(self->nodes, g_array_index(one, MvHeldStack, 0).node)))
            add_part(self, take_old(self, one, holding),
                     holding == MV_HOLDING_UNREACHED ? stacks : NULL);
    }
}

static void add_unseen(GArray *parts, const MvProcessResult *process)
{
    const MvPart part = { .kind = MV_FINDING_UNSEEN,
                          .process = process,
                          .size_bytes = mv_measure_unseen_memory(process),
                          .family = "unseen",
                          .function = "" };
    if (part.size_bytes)
        g_array_append_vals(parts, &part, 1);
}

void mv_add_old_parts(GArray *parts, guint first, const MvResult *result,
                      const MvProcessResult *process)
{
    if (!has_own_old_blocks(process) || result->query.from_tick ||
        mv_query_filters_blocks(&result->query))
        return;
    g_autoptr(GArray) live = list_live(result, process);
    g_autoptr(GHashTable) remaining = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) scanned = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < live->len; i++) {
        MvHeldStack *stack = &g_array_index(live, MvHeldStack, i);
        g_hash_table_insert(remaining, GUINT_TO_POINTER(stack->node), stack);
    }
    const MvNodes *nodes = result->capture->nodes;
    const Builder self = { .parts = parts,
                           .result = result,
                           .process = process,
                           .nodes = nodes,
                           .live = live,
                           .remaining = remaining,
                           .scanned = scanned,
                           .least_bytes = sum_old(live, nodes).bytes / NOTABLE_SHARE };
    const MvLeaks *leaks = &process->leaks;
    g_autoptr(GArray) uncertain = list_leaks(leaks, 0, leaks->list->len, TRUE);
    match_leaks(&self, first);
    add_structures(&self);
    if (leaks->scan && leaks->scan->was_not_paused)
        add_each(&self, uncertain, MV_HOLDING_UNREACHED);
    add_each(&self, live, MV_HOLDING_UNKNOWN);
    for (guint i = first; i < parts->len; i++) {
        MvPart *part = &g_array_index(parts, MvPart, i);
        if (part->old && !part->old->match)
            match_growers(&self, part);
        /* Two structures stay apart, though their blocks have one size. */
        if (part->old && !part->old->match && !part->leak)
            part->family = NULL;
    }
    add_unseen(parts, process);
}
