#include "viewer/analysis/holders/holders.h"

#include "viewer/analysis/holders/paths.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { NOTABLE_UNPLACED_SHARE = 4 };

void mv_holders_init(MvHolders *self, const MvProcess *process, const guint8 *chosen,
                     const MvLeaks *leaks, const MvResidency *residency,
                     const MvFrameFilter *frame_filter, MvResolver *resolver)
{
    *self = (MvHolders){ .leak_scan = leaks->scan,
                         .leaks = g_array_ref(leaks->list),
                         .residency = residency,
                         .resolver = resolver,
                         .frame_filter = frame_filter };
    if (chosen && process->ledger.site_count)
        self->chosen =
            memcpy(g_malloc(process->ledger.site_count), chosen, process->ledger.site_count);
    const GPtrArray *scans = leaks->scan ? process->findings->scans : NULL;
    for (guint i = 0; scans && i < scans->len; i++) {
        const MvScan *scan = scans->pdata[i];
        if (scan->holders_flags & MT_HOLDERS_KNOWN) {
            self->earlier_scan = scan->cause == MT_CAUSE_EXIT ? self->scan : NULL;
            self->scan = scan;
        }
        if (scan == leaks->scan)
            break;
    }
}

void mv_holders_clear(MvHolders *self)
{
    g_clear_pointer(&self->leaks, g_array_unref);
    g_clear_pointer(&self->chosen, g_free);
}

const char *mv_holders_describe_lack(const MvHolders *self)
{
    if (self->scan)
        return NULL;
    if (!self->leak_scan)
        return _("No leak scan has run");
    return self->leak_scan->holders_flags & MT_HOLDERS_NO_ROOM
               ? _("The collector had too little memory to find holders; MEMTRACE_MEMORY raises "
                   "its limit")
               : _("The scan did not look for holders");
}

static void sum_subject(const MvSubject *subject, guint64 *bytes, guint64 *blocks)
{
    const GArray *steps = subject->scan ? subject->scan->holders.steps : NULL;
    *bytes = *blocks = 0;
    for (guint i = 0; steps && i < steps->len; i++) {
        const MvStepRow *row = &g_array_index(steps, MvStepRow, i);
        *bytes += mv_subject_has_row(subject, i) ? row->bytes : 0;
        *blocks += mv_subject_has_row(subject, i) ? row->blocks : 0;
    }
}

static const char *find_caveat(const MvScan *scan, const MvWhy *why)
{
    if (scan->holders_flags & MT_HOLDERS_NO_ROOM)
        return _(
            "These holders are from an earlier scan: the latest had too little memory for them.");
    if (scan->holders_flags & MT_HOLDERS_STOPPED)
        return _("The search for holders ended early, so these are only some of the blocks.");
    if (why->is_estimate)
        return _(
            "Blocks are sampled, so these bytes are estimates, and most holders are not known.");
    return why->is_partial
               ? _("The device had no room for every path, so some blocks may be missing.")
               : NULL;
}

static char *find_preview(const MvSubject *subject)
{
    const GArray *examples = subject->scan->holders.examples;
    const MvExampleRow *best = NULL;
    guint best_letters = 0;
    for (guint i = 0; i < examples->len; i++) {
        const MvExampleRow *row = &g_array_index(examples, MvExampleRow, i);
        guint letters = 0;
        while (letters < row->preview_bytes && g_ascii_isprint(row->preview[letters]))
            letters++;
        /* Text tells more than the pointers in the block that holds it. */
        if (row->preview_bytes && mv_subject_has(subject, row->node) &&
            (!best || letters > MAX(best_letters, sizeof(guint64)))) {
            best = row;
            best_letters = letters;
        }
    }
    gsize size = best ? best->preview_bytes : 0;
    while (size && !best->preview[size - 1])
        size--;
    return size ? mv_escape_bytes(best->preview, size) : NULL;
}

static MvWhy *explain(const MvSubject *subject)
{
    MvWhy why = { 0 };
    sum_subject(subject, &why.bytes, &why.blocks);
    if (!why.bytes)
        return NULL;
    const MvScan *scan = subject->scan;
    why.tick = scan->holders_tick;
    why.paths = mv_list_paths(subject);
    for (guint i = 0; i < why.paths->len; i++) {
        MvHolderPath *path = &g_array_index(why.paths, MvHolderPath, i);
        path->share = (double)path->bytes / (double)why.bytes;
    }
    mv_list_referrers(subject, &why);
    why.retained_bytes = mv_sum_retained(subject);
    why.is_retained_lower_bound = (scan->holders_flags & MT_HOLDERS_RETAINED_LOWER_BOUND) != 0;
    why.is_estimate = (scan->holders_flags & MT_HOLDERS_ESTIMATE) != 0;
    why.is_partial = scan->holders_flags & MT_HOLDERS_STOPPED ||
                     scan->unplaced_bytes > why.bytes / NOTABLE_UNPLACED_SHARE;
    why.caveat = find_caveat(scan, &why);
    why.preview = find_preview(subject);
    MvWhy *result = g_new(MvWhy, 1);
    *result = why;
    return result;
}

MvWhy *mv_holders_explain(const MvHolders *self, const guint32 *nodes, guint node_count)
{
    if (!self->scan || !self->frame_filter)
        return NULL;
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < node_count; i++)
        g_hash_table_add(chosen, GUINT_TO_POINTER(nodes[i]));
    const MvSubject latest = { .holders = self, .scan = self->scan, .nodes = chosen },
                    earlier = { .holders = self, .scan = self->earlier_scan, .nodes = chosen };
    guint64 bytes, earlier_bytes, blocks;
    sum_subject(&latest, &bytes, &blocks);
    sum_subject(&earlier, &earlier_bytes, &blocks);
    return explain(earlier_bytes / 2 > bytes ? &earlier : &latest);
}

MvWhy *mv_holders_explain_rows(const MvHolders *self, const GArray *rows)
{
    const GArray *steps = self->scan->holders.steps;
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    g_autofree guint8 *flags = g_new0(guint8, steps->len + 1);
    for (guint i = 0; i < rows->len; i++) {
        guint index = g_array_index(rows, guint, i);
        flags[index] = TRUE;
        g_hash_table_add(nodes, GUINT_TO_POINTER(g_array_index(steps, MvStepRow, index).node));
    }
    return explain(
        &(MvSubject){ .holders = self, .scan = self->scan, .nodes = nodes, .rows = flags });
}

void mv_why_free(MvWhy *self)
{
    if (!self)
        return;
    g_array_unref(self->paths);
    g_array_unref(self->referrers);
    g_free(self->preview);
    g_free(self);
}

static gboolean mostly_owns(const GArray *leaks, guint32 owner, guint32 node)
{
    guint64 bytes = 0, owned_bytes = 0;
    for (guint i = 0; i < leaks->len; i++) {
        const MvLeak *leak = &g_array_index(leaks, MvLeak, i);
        bytes += leak->node == node ? leak->bytes : 0;
        owned_bytes += leak->node == node && leak->owner_node == owner ? leak->bytes : 0;
    }
    return owned_bytes > bytes / 2;
}

static gboolean is_nested(const MvScan *scan, guint32 node, guint32 other_node)
{
    return scan && node && other_node &&
           (mv_is_mostly_below(scan, node, other_node) ||
            mv_is_mostly_below(scan, other_node, node));
}

gboolean mv_holders_belong_together(const MvHolders *self, guint32 node, guint32 other_node)
{
    return node == other_node || is_nested(self->scan, node, other_node) ||
           is_nested(self->earlier_scan, node, other_node) ||
           mostly_owns(self->leaks, node, other_node) ||
           mostly_owns(self->leaks, other_node, node) ||
           mv_holders_share_cycle(self, node, other_node);
}

static int compare_nodes(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const MvHeldStack *)a)->node, ((const MvHeldStack *)b)->node);
}

static int compare_bytes(gconstpointer a, gconstpointer b)
{
    return mv_descending(((const MvHeldStack *)a)->bytes, ((const MvHeldStack *)b)->bytes);
}

void mv_held_stacks_merge(GArray *stacks)
{
    g_array_sort(stacks, compare_nodes);
    MvHeldStack *all = (MvHeldStack *)stacks->data;
    guint kept = 0;
    for (guint i = 0; i < stacks->len; i++) {
        if (kept && all[kept - 1].node == all[i].node) {
            all[kept - 1].bytes += all[i].bytes;
            all[kept - 1].blocks += all[i].blocks;
        } else if (all[i].bytes) {
            all[kept++] = all[i];
        }
    }
    g_array_set_size(stacks, kept);
    g_array_sort(stacks, compare_bytes);
}

static void add_reached(GArray *stacks, const MvScan *scan, const guint8 *chosen)
{
    for (guint i = 0; scan && i < scan->holders.steps->len; i++) {
        const MvStepRow *row = &g_array_index(scan->holders.steps, MvStepRow, i);
        if (row->node && (!chosen || chosen[row->site]))
            g_array_append_val(stacks, ((MvHeldStack){ row->node, row->bytes, row->blocks }));
    }
}

GArray *mv_holders_list_reached(const MvHolders *self)
{
    GArray *stacks = g_array_new(FALSE, FALSE, sizeof(MvHeldStack));
    add_reached(stacks, self->scan, self->chosen);
    add_reached(stacks, self->earlier_scan, self->chosen);
    mv_held_stacks_merge(stacks);
    return stacks;
}

GArray *mv_holders_list_pins(const MvHolders *self)
{
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(MvHeldStack));
    for (guint i = 0; self->residency && i < self->residency->pins.sums->len; i++) {
        const MvSumRow *row = &g_array_index(self->residency->pins.sums, MvSumRow, i);
        if (row->type == MT_ROW_PIN && (!self->chosen || self->chosen[row->site]))
            g_array_append_val(stacks, ((MvHeldStack){ row->node, row->bytes, row->blocks }));
    }
    mv_held_stacks_merge(stacks);
    GArray *pins = g_array_new(FALSE, FALSE, sizeof(MvPin));
    for (guint i = 0; i < stacks->len; i++) {
        const MvHeldStack *stack = &g_array_index(stacks, MvHeldStack, i);
        g_array_append_val(pins, ((MvPin){ stack->node, stack->bytes, stack->blocks }));
    }
    return pins;
}
