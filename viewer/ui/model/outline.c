#include "viewer/ui/model/outline.h"

GHashTable *mv_open_rows_new(void)
{
    return g_hash_table_new(NULL, NULL);
}

GHashTable *mv_open_rows_copy(GHashTable *open_rows)
{
    GHashTable *copy = mv_open_rows_new();
    GHashTableIter rows;
    g_hash_table_iter_init(&rows, open_rows);
    for (gpointer id; g_hash_table_iter_next(&rows, &id, NULL);)
        g_hash_table_add(copy, id);
    return copy;
}

void mv_open_rows_set(GHashTable *open_rows, guint64 id, gboolean is_open)
{
    if (is_open)
        g_hash_table_add(open_rows, GSIZE_TO_POINTER(id));
    else
        g_hash_table_remove(open_rows, GSIZE_TO_POINTER(id));
}

guint64 mv_open_rows_reach(GHashTable *open_rows, const MvRow *row)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; row->parent; row = row->parent)
        g_ptr_array_add(names, (gpointer)row->frame->name);
    guint64 id = 0;
    for (guint i = names->len; i--;) {
        id = mv_path_id(id, names->pdata[i]);
        if (i)
            mv_open_rows_set(open_rows, id, TRUE);
    }
    return id;
}

static void push_children(GArray *pending, const MvRow *row, guint64 id, guint depth)
{
    for (guint i = row->child_count; i--;) {
        MvRow *child = &row->children[i];
        MvOutlineRow line = { child, mv_path_id(id, child->frame->name), depth, FALSE };
        g_array_append_val(pending, line);
    }
}

GArray *mv_outline_new(MvTree *tree, GHashTable *open_rows)
{
    GArray *outline = g_array_new(FALSE, FALSE, sizeof(MvOutlineRow));
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(MvOutlineRow));
    push_children(pending, mv_tree_root(tree), 0, 0);
    while (pending->len) {
        MvOutlineRow line = g_array_index(pending, MvOutlineRow, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        line.is_open =
            line.row->has_children && g_hash_table_contains(open_rows, GSIZE_TO_POINTER(line.id));
        g_array_append_val(outline, line);
        if (line.is_open) {
            mv_tree_expand(tree, line.row);
            push_children(pending, line.row, line.id, line.depth + 1);
        }
    }
    return outline;
}
