#include "viewer/analysis/holders/leaks.h"

#include "viewer/base/order.h"

static void choose_scans(MvLeaks *self, const GPtrArray *scans, guint64 to_tick)
{
    for (guint i = scans->len; i-- && !self->scan;) {
        const MvScan *scan = scans->pdata[i];
        if (scan->tick >= to_tick)
            continue;
        if (!scan->refusal)
            self->scan = scan;
        else if (!self->refused)
            self->refused = scan;
    }
}

static int compare_identities(gconstpointer a, gconstpointer b)
{
    const MvLeak *left = a, *right = b;
    int order = mv_ascending(left->class == MT_LEAK_INTERIOR, right->class == MT_LEAK_INTERIOR);
    order = order ? order : mv_ascending(left->owner_node, right->owner_node);
    order = order ? order : mv_ascending(left->class, right->class);
    return order ? order : mv_ascending(left->node, right->node);
}

static int compare_weights(gconstpointer a, gconstpointer b)
{
    const MvLeak *left = a, *right = b;
    return mv_descending(left->bytes, right->bytes);
}

static int compare_owners(gconstpointer a, gconstpointer b)
{
    const MvLeak *left = *(const MvLeak *const *)a, *right = *(const MvLeak *const *)b;
    int order = mv_ascending(left->class, right->class);
    return order ? order
                 : mv_descending(left->bytes + left->held_bytes, right->bytes + right->held_bytes);
}

/* Adds up the rows of threads that share a stack. Every held entry comes after its owner. */
static GArray *merge(GArray *rows)
{
    GArray *merged = g_array_new(FALSE, FALSE, sizeof(MvLeak));
    g_array_sort(rows, compare_identities);
    for (guint i = 0; i < rows->len; i++) {
        const MvLeak *row = &g_array_index(rows, MvLeak, i);
        MvLeak *last = merged->len ? &g_array_index(merged, MvLeak, merged->len - 1) : NULL;
        if (last && compare_identities(last, row) == 0) {
            last->bytes += row->bytes;
            last->blocks += row->blocks;
            continue;
        }
        if (row->class == MT_LEAK_INDIRECT && (!last || last->owner_node != row->owner_node)) {
            MvLeak owner = { .node = row->owner_node, .owner_node = row->owner_node };
            g_array_append_val(merged, owner);
        }
        g_array_append_vals(merged, row, 1);
    }
    return merged;
}

static void list_by_weight(MvLeaks *self, GArray *merged)
{
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    for (guint i = 0; i < merged->len; i++) {
        MvLeak *owner = &g_array_index(merged, MvLeak, i);
        for (; i + 1 < merged->len && owner[owner->held_count + 1].class == MT_LEAK_INDIRECT; i++) {
            owner->held_count++;
            owner->held_bytes += owner[owner->held_count].bytes;
            owner->held_blocks += owner[owner->held_count].blocks;
        }
        qsort(owner + 1, owner->held_count, sizeof *owner, compare_weights);
        g_ptr_array_add(owners, owner);
    }
    g_ptr_array_sort(owners, compare_owners);
    for (guint i = 0; i < owners->len; i++) {
        const MvLeak *owner = owners->pdata[i];
        g_array_append_vals(self->list, owner, 1 + owner->held_count);
    }
}

static gboolean hide(MvSuppressor *suppressor, const MvLeak *leak)
{
    MvSuppressedCounts *hidden =
        mv_suppressor_find_leak(suppressor, leak->owner_node,
                                leak->class == MT_LEAK_INDIRECT ? MT_LEAK_DIRECT : leak->class);
    if (!hidden)
        hidden = mv_suppressor_find_leak(suppressor, leak->node, leak->class);
    if (hidden && leak->class != MT_LEAK_INTERIOR) {
        hidden->bytes += leak->bytes;
        hidden->blocks += leak->blocks;
    }
    return hidden != NULL;
}

void mv_leaks_init(MvLeaks *self, const MvProcess *process, const guint8 *chosen, guint64 to_tick,
                   MvSuppressor *suppressor)
{
    *self = (MvLeaks){ .list = g_array_new(FALSE, FALSE, sizeof(MvLeak)) };
    if (process->findings)
        choose_scans(self, process->findings->scans, to_tick);
    if (!self->scan)
        return;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(MvLeak));
    for (guint i = 0; i < self->scan->rows->len; i++) {
        const MvLeakRow *row = &g_array_index(self->scan->rows, MvLeakRow, i);
        MvLeak leak = {
            .class = row->class,
            .node = process->sites[row->site].node,
            .owner_node = process->sites[row->owner_site].node,
            .bytes = row->bytes,
            .blocks = row->blocks,
            .example = row,
        };
        if ((chosen && !chosen[row->site]) || hide(suppressor, &leak))
            continue;
        self->bytes[leak.class] += leak.bytes;
        self->blocks[leak.class] += leak.blocks;
        g_array_append_val(rows, leak);
    }
    g_autoptr(GArray) merged = merge(rows);
    list_by_weight(self, merged);
}

void mv_leaks_clear(MvLeaks *self)
{
    g_array_unref(self->list);
}
