#include "viewer/analysis/holders/structures.h"

#include "viewer/analysis/holders/holder-names.h"

/* With more blocks than this for each of its holders, a place is a structure of its own. */
enum { MAX_BLOCKS_PER_ITEM = 16 };

/* The blocks that one variable, or one member of other blocks, leads to, whatever their stacks. */
typedef struct Place {
    struct Place *parent;
    guint64 blocks;
    MvStructure *structure;
} Place;

static void free_structure(gpointer data)
{
    MvStructure *self = data;
    g_array_unref(self->rows);
    g_array_unref(self->stacks);
    g_free(self);
}

/* The first nodes of a list whose sizes differ are not yet known to be linked, but each is at the
 * same offset in the one before. */
static gboolean stays_in_place(const MvStepRow *rows, const MvStepRow *row)
{
    const MvStepRow *parent = &rows[row->parent - 1];
    return row->link != MT_LINK_DIRECT ||
           (parent->link == MT_LINK_DIRECT && row->place && row->place == parent->place);
}

static char *make_key(const MvHolders *holders, guint index, const Place *parent)
{
    const MvStepRow *row = &g_array_index(holders->scan->holders.steps, MvStepRow, index);
    if (parent)
        return g_strdup_printf("@%p %" G_GUINT64_FORMAT, (const void *)parent, row->place);
    MvHolder root = mv_holder_for_root(holders, holders->scan, index);
    char *key = g_strdup_printf("%u %s", row->module, root.text);
    mv_holder_clear(&root);
    return key;
}

static MvStructure *find_structure(Place *place, GPtrArray *all)
{
    Place *parent = place->parent;
    if (place->structure)
        return place->structure;
    if (parent && parent->blocks > 1 && place->blocks / MAX_BLOCKS_PER_ITEM <= parent->blocks)
        return place->structure = find_structure(parent, all);
    place->structure = g_new(MvStructure, 1);
    *place->structure = (MvStructure){ .rows = g_array_new(FALSE, FALSE, sizeof(guint)),
                                       .stacks = g_array_new(FALSE, FALSE, sizeof(MvHeldStack)) };
    g_ptr_array_add(all, place->structure);
    return place->structure;
}

GPtrArray *mv_holders_list_structures(const MvHolders *self)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(free_structure);
    if (!self->scan || !self->frame_filter)
        return all;
    const GArray *steps = self->scan->holders.steps;
    const MvStepRow *rows = (const MvStepRow *)steps->data;
    g_autofree Place **places = g_new(Place *, steps->len + 1);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < steps->len; i++) {
        Place *parent = rows[i].parent ? places[rows[i].parent - 1] : NULL;
        g_autofree char *key =
            parent && stays_in_place(rows, &rows[i]) ? NULL : make_key(self, i, parent);
        places[i] = key ? g_hash_table_lookup(by_key, key) : parent;
        if (!places[i]) {
            g_hash_table_insert(by_key, g_steal_pointer(&key), places[i] = g_new0(Place, 1));
            places[i]->parent = parent;
        }
        places[i]->blocks += rows[i].blocks;
    }
    for (guint i = 0; i < steps->len; i++) {
        if (!rows[i].node || (self->chosen && !self->chosen[rows[i].site]))
            continue;
        MvStructure *structure = find_structure(places[i], all);
        const MvHeldStack stack = { rows[i].node, rows[i].bytes, rows[i].blocks };
        g_array_append_val(structure->rows, i);
        g_array_append_vals(structure->stacks, &stack, 1);
    }
    for (guint i = 0; i < all->len; i++)
        mv_held_stacks_merge(((MvStructure *)all->pdata[i])->stacks);
    return all;
}
