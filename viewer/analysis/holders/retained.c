/* What would be freed along with the blocks of some sites. Several sites can retain one block, so
 * each site's bytes come in parts, by the site that allocated them, and of the parts that are about
 * one site only the largest counts. */
#include "viewer/analysis/frames/own-frame.h"
#include "viewer/analysis/holders/paths.h"
#include "viewer/base/order.h"

typedef enum { HELD_REACHED, HELD_LEAKED, HELD_REST } HeldKind;

typedef struct {
    const void *group; /* Parts overlap only within one. */
    guint64 held;
    guint32 node; /* Of the site that retains it. */
    guint64 bytes;
    guint64 total_bytes; /* Of that site. */
} Part;

typedef struct {
    guint32 node;
    guint64 own_bytes;
    guint64 part_bytes;
    guint64 total_bytes;
} Site;

static Site *find_site(GHashTable *sites, guint32 id, guint32 node)
{
    Site *site = g_hash_table_lookup(sites, GUINT_TO_POINTER(id));
    if (!site)
        g_hash_table_insert(sites, GUINT_TO_POINTER(id), site = g_new0(Site, 1));
    site->node = node;
    return site;
}

static void add_part(GArray *parts, HeldKind kind, guint32 held, const Site *site, guint64 bytes)
{
    const Part part = { .held = (guint64)kind << 32 | held,
                        .node = site->node,
                        .bytes = bytes,
                        .total_bytes = site->total_bytes };
    if (bytes)
        g_array_append_val(parts, part);
}

static void add_reached(GArray *parts, const MvHolderRows *rows, const guint8 *chosen)
{
    g_autoptr(GHashTable) sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < rows->steps->len; i++) {
        const MvStepRow *row = &g_array_index(rows->steps, MvStepRow, i);
        if (row->node && (!chosen || chosen[row->site]))
            find_site(sites, row->site, row->node)->own_bytes += row->bytes;
    }
    for (guint i = 0; i < rows->sums->len; i++) {
        const MvSumRow *row = &g_array_index(rows->sums, MvSumRow, i);
        if (row->type == MT_ROW_RETAINED && (!chosen || chosen[row->site]))
            find_site(sites, row->site, row->node)->total_bytes += row->bytes;
    }
    for (guint i = 0; i < rows->sums->len; i++) {
        const MvSumRow *row = &g_array_index(rows->sums, MvSumRow, i);
        if (row->type != MT_ROW_RETAINED_PART || (chosen && !chosen[row->other]))
            continue;
        Site *site = find_site(sites, row->other, row->other_node);
        site->part_bytes += row->bytes;
        add_part(parts, HELD_REACHED, row->site, site, row->bytes);
    }
    GHashTableIter next;
    gpointer id, value;
    for (g_hash_table_iter_init(&next, sites); g_hash_table_iter_next(&next, &id, &value);) {
        const Site *site = value;
        add_part(parts, HELD_REACHED, GPOINTER_TO_UINT(id), site, site->own_bytes);
        add_part(parts, HELD_REST, GPOINTER_TO_UINT(id), site,
                 site->total_bytes - MIN(site->total_bytes, site->own_bytes + site->part_bytes));
    }
}

static void add_leaked(GArray *parts, const GArray *leaks)
{
    for (guint i = 0; i < leaks->len; i++) {
        const MvLeak *leak = &g_array_index(leaks, MvLeak, i);
        if (leak->class != MT_LEAK_INTERIOR)
            add_part(parts, HELD_LEAKED, i, &(Site){ .node = leak->node }, leak->bytes);
        if (leak->class == MT_LEAK_INDIRECT)
            add_part(parts, HELD_LEAKED, i, &(Site){ .node = leak->owner_node, .total_bytes = 1 },
                     leak->bytes);
    }
}

static GArray *list_parts(const MvHolders *self, const MvScan *scan, const guint8 *chosen)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
    if (scan)
        add_reached(parts, &scan->holders, chosen);
    if (scan && scan == self->scan)
        add_leaked(parts, self->leaks);
    return parts;
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    const Part *left = a, *right = b;
    int order = mv_ascending((guintptr)left->group, (guintptr)right->group);
    order = order ? order : mv_ascending(left->held, right->held);
    order = order ? order : mv_descending(left->bytes, right->bytes);
    order = order ? order : mv_descending(left->total_bytes, right->total_bytes);
    return order ? order : mv_ascending(left->node, right->node);
}

/* Returns the sum of those that count, and sets the bytes of the others to 0. */
static guint64 drop_overlaps(GArray *parts)
{
    guint64 bytes = 0;
    g_array_sort(parts, compare_parts);
    for (guint i = 0; i < parts->len; i++) {
        Part *part = &g_array_index(parts, Part, i);
        if (i && part[-1].group == part->group && part[-1].held == part->held)
            part->bytes = 0;
        bytes += part->bytes;
    }
    return bytes;
}

guint64 mv_sum_retained(const MvSubject *subject)
{
    g_autoptr(GArray) parts = list_parts(subject->holders, subject->scan, NULL);
    for (guint i = parts->len; i--;) {
        if (!mv_subject_has(subject, g_array_index(parts, Part, i).node))
            g_array_remove_index_fast(parts, i);
    }
    return drop_overlaps(parts);
}

static guint64 sum_reached(const MvScan *scan)
{
    guint64 bytes = 0;
    for (guint i = 0; scan && i < scan->holders.steps->len; i++)
        bytes += g_array_index(scan->holders.steps, MvStepRow, i).bytes;
    return bytes;
}

GArray *mv_holders_list_retained(const MvHolders *self)
{
    gboolean has_cleaned_up = sum_reached(self->earlier_scan) / 2 > sum_reached(self->scan);
    g_autoptr(GArray) parts =
        list_parts(self, has_cleaned_up ? self->earlier_scan : self->scan, self->chosen);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < parts->len; i++) {
        Part *part = &g_array_index(parts, Part, i);
        gpointer key = GUINT_TO_POINTER(part->node);
        part->group = self->frame_filter ? g_hash_table_lookup(groups, key) : key;
        if (part->group || !self->frame_filter)
            continue;
        part->group = mv_find_own_frame(self->frame_filter, part->node)->name;
        g_hash_table_insert(groups, key, (gpointer)part->group);
    }
    drop_overlaps(parts);
    GArray *list = g_array_new(FALSE, FALSE, sizeof(MvHeldStack));
    for (guint i = 0; i < parts->len; i++) {
        const Part *part = &g_array_index(parts, Part, i);
        g_array_append_val(list, ((MvHeldStack){ .node = part->node, .bytes = part->bytes }));
    }
    mv_held_stacks_merge(list);
    return list;
}
