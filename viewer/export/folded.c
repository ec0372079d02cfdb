#include "viewer/analysis/profile/tree.h"
#include "viewer/export/writers.h"

static void push_name(GString *path, const char *name)
{
    gsize start = path->len;
    g_string_append(path, name);
    g_strdelimit(path->str + start, ";", ':');
    g_string_append_c(path, ';');
}

/* Leaves `row`, and any parents that it finishes. Returns the next row, or NULL at the end. */
static MvRow *leave(MvRow *row, GString *path)
{
    for (; row->parent; row = row->parent) {
        g_string_truncate(path, path->len - strlen(row->entry->name) - 1);
        mv_row_collapse(row);
        if (row + 1 < row->parent->children + row->parent->child_count)
            return row + 1;
    }
    return NULL;
}

gboolean mv_write_folded(const MvWriteOptions *what, FILE *out, G_GNUC_UNUSED GError **error)
{
    g_autoptr(MvProfile) profile =
        mv_profile_new(what->result, what->metric, what->baseline, MV_BY_NAME);
    g_autoptr(MvTree) tree = mv_tree_new_for_profile(profile, MV_TREE_TOP_DOWN, NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    for (MvRow *row = mv_tree_root(tree)->children; row && !ferror(out);) {
        push_name(path, row->entry->name);
        if (row->self || row->cost.self[MV_COLUMN_BASELINE]) {
            fwrite(path->str, 1, path->len - 1, out);
            if (what->baseline)
                fprintf(out, " %" G_GUINT64_FORMAT, row->cost.self[MV_COLUMN_BASELINE]);
            fprintf(out, " %" G_GUINT64_FORMAT "\n", row->self);
        }
        mv_tree_expand(tree, row);
        row = row->children ? row->children : leave(row, path);
    }
    return TRUE;
}
