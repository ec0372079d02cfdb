#include "viewer/analysis/findings/finding.h"

#include "viewer/analysis/findings/grower-parts.h"
#include "viewer/base/order.h"

enum { MAX_COMPARED_PARTS = 64, MAX_COMPARED_PROCESSES = 16, MAX_SEARCHED_LEAKS = 8 };
enum { HOURS_PER_DAY = 24 };

#define LEAST_PATH_SHARE 0.1

/* Disjoint sets of parts, each led by one of them. */
typedef struct {
    GArray *parts;
    guint *leaders;
    GHashTable *dead_parents; /* MvProcessResult */
} Joiner;

static MvPart *part_at(const Joiner *self, guint index)
{
    return &g_array_index(self->parts, MvPart, index);
}

static guint find_leader(const Joiner *self, guint index)
{
    while (self->leaders[index] != index)
        index = self->leaders[index] = self->leaders[self->leaders[index]];
    return index;
}

static void join(const Joiner *self, guint first, guint second)
{
    self->leaders[find_leader(self, second)] = find_leader(self, first);
}

/* Those that have exited while a child that they forked runs on, as a daemon's parent has. */
static GHashTable *find_dead_parents(const MvResult *result)
{
    GHashTable *dead = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) survived = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = result->processes->len; i--;) {
        MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        MvProcessInfo *info = &process->info;
        gboolean is_survived = g_hash_table_contains(survived, &info->serial);
        if (process->has_handed_over || (is_survived && info->end == MT_END_EXIT))
            g_hash_table_add(dead, process);
        if (info->origin == MT_ORIGIN_FORK && (is_survived || info->end == MT_END_RUNNING))
            g_hash_table_add(survived, &info->parent);
    }
    return dead;
}

static void join_functions(const Joiner *self)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < self->parts->len; i++) {
        const MvPart *part = part_at(self, i);
        if (!part->process || !part->family)
            continue;
        char *key = g_strdup_printf("%d %s %s\n%s",
                                    g_hash_table_contains(self->dead_parents, part->process),
                                    part->family, part->function, part->process->info.executable);
        gpointer first;
        if (g_hash_table_lookup_extended(firsts, key, NULL, &first))
            join(self, GPOINTER_TO_UINT(first), i);
        g_hash_table_insert(firsts, key, GUINT_TO_POINTER(i));
    }
}

static gboolean has_blocks(const MvPart *part)
{
    return part->leak || part->kind == MV_FINDING_IN_USE || (part->old && part->old->match) ||
           (part->shares && part->grower->kind == MT_SITE_HEAP);
}

/* The heaviest stack, even where the part is named after a caller. */
static guint32 get_blocks_node(const MvPart *part)
{
    return part->shares && part->shares == part->grower->shares ? part->grower->node : part->node;
}

/* The parts are sorted, so these are the heaviest of the heaviest processes. */
static void join_holders(const Joiner *self)
{
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < self->parts->len; i++) {
        const MvPart *part = part_at(self, i);
        GArray *others = g_hash_table_lookup(seen, part->process);
        if (!has_blocks(part) || (others ? others->len == MAX_COMPARED_PARTS
                                         : g_hash_table_size(seen) == MAX_COMPARED_PROCESSES))
            continue;
        if (!others)
            g_hash_table_insert(seen, (gpointer)part->process,
                                others = g_array_new(FALSE, FALSE, sizeof(guint)));
        for (guint j = 0; j < others->len; j++) {
            guint other = g_array_index(others, guint, j);
            if (find_leader(self, i) != find_leader(self, other) &&
                g_str_equal(part->family, part_at(self, other)->family) &&
                mv_holders_belong_together(&part->process->holders, get_blocks_node(part),
                                           get_blocks_node(part_at(self, other))))
                join(self, other, i);
        }
        g_array_append_val(others, i);
    }
}

static gboolean grows_in_heap(const MvPart *part)
{
    return part->shares && part->grower->kind == MT_SITE_HEAP && !part->is_leaked;
}

/* Joins the part with each growing one that a path to its blocks leads through. */
static void join_path(const Joiner *self, guint index, const MvHolderPath *path, guint count)
{
    const MvPart *part = part_at(self, index);
    for (guint i = 0; i < path->steps->len; i++) {
        const MvHolder *step = &g_array_index(path->steps, MvHolder, i);
        for (guint j = 0; step->kind == MV_HOLDER_BLOCKS && j < count; j++) {
            const MvPart *other = part_at(self, j);
            if (other->process == part->process && grows_in_heap(other) &&
                (other->frame == step->frame || mv_shares_have_node(other->shares, step->node)))
                join(self, j, index);
        }
    }
}

/* A container that grows is one cause with what it holds, even if it holds only some of that. */
static void join_containers(const Joiner *self)
{
    guint count = MIN(self->parts->len, MAX_COMPARED_PARTS);
    for (guint i = 0; i < count; i++) {
        const MvPart *part = part_at(self, i);
        guint32 node = get_blocks_node(part);
        g_autoptr(MvWhy) why =
            grows_in_heap(part) ? mv_holders_explain(&part->process->holders, &node, 1) : NULL;
        for (guint j = 0; why && j < why->paths->len; j++) {
            const MvHolderPath *path = &g_array_index(why->paths, MvHolderPath, j);
            if (path->share >= LEAST_PATH_SHARE)
                join_path(self, i, path, count);
        }
    }
}

static void finding_free(gpointer data)
{
    MvFinding *self = data;
    g_array_unref(self->parts);
    g_free(self);
}

static void add_figures(MvFinding *self, const MvPart *part)
{
    if (part->grower) {
        MtUnit unit = part->device ? MT_UNIT_BYTES : mv_grower_unit(part->grower);
        self->per_hour[unit] += mv_round_rate(part->share * (double)part->grower->bytes_per_hour);
        self->held[unit] += mv_round_rate(part->share * (double)part->grower->bytes);
        self->trend = self->trend ? self->trend : part->grower;
    }
    if (part->leak) {
        self->leaked_bytes += part->size_bytes;
        self->leaked_blocks += part->leak->blocks + part->leak->held_blocks;
        self->is_lower_bound |= part->process->leaks.scan->is_lower_bound;
    }
    self->wasted_bytes += part->wasted_bytes;
    self->used_bytes +=
        part->kind == MV_FINDING_IN_USE || part->kind == MV_FINDING_UNSEEN ? part->size_bytes : 0;
    self->old_bytes += part->kind == MV_FINDING_HELD ? part->size_bytes : 0;
}

typedef struct {
    const MvPart *first;
    double bytes;
} FunctionSum;

/* A leak is fixed where its owner is lost. Growth is named after the function with most of it. */
static const MvPart *choose_lead(const MvFinding *self)
{
    const MvPart *parts = (const MvPart *)self->parts->data, *lead = NULL;
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double most = -1;
    for (guint i = 0; i < self->parts->len; i++) {
        if (parts[i].kind != self->kind ||
            (parts[i].wasted_bytes && self->kind != MV_FINDING_FRAGMENTATION))
            continue;
        FunctionSum *sum = g_hash_table_lookup(sums, parts[i].function);
        if (!sum) {
            g_hash_table_insert(sums, (gpointer)parts[i].function, sum = g_new0(FunctionSum, 1));
        }
        if (!sum->first || (sum->first->is_tail_call && !parts[i].is_tail_call))
            sum->first = &parts[i];
        sum->bytes += (double)parts[i].size_bytes;
        lead = sum->bytes >= most ? sum->first : lead;
        most = MAX(most, sum->bytes);
    }
    return lead;
}

static void sum_up(MvFinding *self)
{
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    /* A scan and the history measure the same memory, so they are not added. */
    guint64 grown_bytes = 0, grown_waste_bytes = 0;
    self->kind = MV_FINDING_KINDS;
    for (guint i = 0; i < self->parts->len; i++) {
        const MvPart *part = &g_array_index(self->parts, MvPart, i);
        self->kind = MIN(self->kind, part->kind);
        add_figures(self, part);
        if (part->grower)
            *(part->grower->cause == MV_CAUSE_ALLOCATOR ? &grown_waste_bytes : &grown_bytes) +=
                part->size_bytes;
        if (part->process && g_hash_table_add(processes, (gpointer)part->process))
            self->process_count += MAX(part->process->info.folded, 1);
    }
    self->size_bytes = MAX(grown_bytes, self->leaked_bytes) +
                       MAX(grown_waste_bytes, self->wasted_bytes) + self->used_bytes +
                       self->old_bytes;
    self->lead = choose_lead(self);
    g_autoptr(MvCycle) cycle = self->kind == MV_FINDING_LEAK ? mv_finding_find_cycle(self) : NULL;
    self->kind = cycle ? MV_FINDING_CYCLE : self->kind;
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const MvPart *)a)->size_bytes, ((const MvPart *)b)->size_bytes);
}

/* Beside days of old blocks, a minute of growth is small. So it counts for what a day would add. */
static guint64 measure_rank(const MvFinding *self)
{
    const MvProcessResult *process = self->lead->process;
    const guint64 per_hour = MIN(self->per_hour[MT_UNIT_BYTES], G_MAXUINT64 / 4 / HOURS_PER_DAY);
    return self->size_bytes +
           (process && process->info.was_attached ? per_hour * HOURS_PER_DAY : 0);
}

static int compare_findings(gconstpointer a, gconstpointer b, gpointer dead_parents)
{
    const MvFinding *left = *(MvFinding *const *)a, *right = *(MvFinding *const *)b;
    int order = mv_ascending(g_hash_table_contains(dead_parents, left->lead->process),
                             g_hash_table_contains(dead_parents, right->lead->process));
    return order ? order : mv_descending(measure_rank(left), measure_rank(right));
}

/* Moves the parts into the findings. */
static GPtrArray *gather(const Joiner *self)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(finding_free);
    g_autofree MvFinding **by_leader = g_new0(MvFinding *, self->parts->len + 1);
    for (guint i = 0; i < self->parts->len; i++) {
        MvFinding **finding = &by_leader[find_leader(self, i)];
        if (!*finding) {
            g_ptr_array_add(findings, *finding = g_new0(MvFinding, 1));
            (*finding)->parts = mv_parts_new();
        }
        g_array_append_vals((*finding)->parts, part_at(self, i), 1);
        part_at(self, i)->shares = NULL;
        part_at(self, i)->old = NULL;
    }
    for (guint i = 0; i < findings->len; i++)
        sum_up(findings->pdata[i]);
    g_ptr_array_sort_with_data(findings, compare_findings, self->dead_parents);
    return findings;
}

GPtrArray *mv_list_findings(const MvResult *result)
{
    g_autoptr(GArray) parts = mv_parts_new();
    for (guint i = 0; i < result->processes->len; i++)
        mv_add_process_parts(parts, result, &g_array_index(result->processes, MvProcessResult, i));
    mv_add_parts_in_use(parts, result);
    mv_add_device_parts(parts, result);
    g_array_sort(parts, compare_parts);

    g_autofree guint *leaders = g_new(guint, parts->len + 1);
    for (guint i = 0; i < parts->len; i++)
        leaders[i] = i;
    g_autoptr(GHashTable) dead_parents = find_dead_parents(result);
    const Joiner joiner = { .parts = parts, .leaders = leaders, .dead_parents = dead_parents };
    join_functions(&joiner);
    join_holders(&joiner);
    join_containers(&joiner);
    return gather(&joiner);
}

MvWhy *mv_finding_explain(const MvFinding *self)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (self->kind < MV_FINDING_GROWTH && self->kind != MV_FINDING_FRAGMENTATION)
        return NULL;
    for (guint i = 0; i < self->parts->len; i++) {
        const MvPart *part = &g_array_index(self->parts, MvPart, i);
        if (part->process != self->lead->process || !part->frame)
            continue;
        if (part->old && part->old->rows)
            return mv_holders_explain_rows(&part->process->holders, part->old->rows);
        if (part->old && !part->old->match)
            continue;
        if (part->kind != MV_FINDING_GROWTH)
            g_array_append_val(nodes, part->node);
        for (guint j = 0; part->shares && has_blocks(part) && j < part->shares->len; j++)
            g_array_append_val(nodes, g_array_index(part->shares, MvShare, j).node);
    }
    return nodes->len ? mv_holders_explain(&self->lead->process->holders,
                                           (const guint32 *)nodes->data, nodes->len)
                      : NULL;
}

/* A library may give one object several blocks that point to each other. Such a ring is not why the
 * object was lost. */
static gboolean is_within_one_call(const MvCycle *cycle, const MvPart *part)
{
    gboolean has_several_stacks = FALSE;
    for (guint i = 0; i < cycle->steps->len; i++) {
        MvPart step = { .node = g_array_index(cycle->steps, MvHolder, i).node };
        mv_part_place(&step, part->process->holders.frame_filter, step.node);
        if (step.frame_node != part->frame_node)
            return FALSE;
        has_several_stacks |= step.node != part->node;
    }
    return has_several_stacks;
}

MvCycle *mv_finding_find_cycle(const MvFinding *self)
{
    MvCycle *cycle = NULL;
    for (guint i = 0; !cycle && i < MIN(self->parts->len, MAX_SEARCHED_LEAKS); i++) {
        const MvPart *part = &g_array_index(self->parts, MvPart, i);
        cycle = part->leak ? mv_holders_find_cycle(&part->process->holders, part->node) : NULL;
        if (cycle && is_within_one_call(cycle, part))
            g_clear_pointer(&cycle, mv_cycle_free);
    }
    return cycle;
}
