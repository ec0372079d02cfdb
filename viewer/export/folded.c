#include "viewer/analysis/tree.h"
#include "viewer/export/export.h"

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
        g_string_truncate(path, path->len - strlen(row->frame->name) - 1);
        mv_row_collapse(row);
        if (row + 1 < row->parent->children + row->parent->child_count)
            return row + 1;
    }
    return NULL;
}

void mv_write_folded(const MvResult *result, MvMetric metric, MvResolver *resolver, FILE *out)
{
    g_autoptr(MvTree) tree = mv_tree_new(result, metric, resolver, MV_TREE_IGNORE_MODULES);
    g_autoptr(GString) path = g_string_new(NULL);
    for (MvRow *row = mv_tree_root(tree)->children; row && !ferror(out);) {
        push_name(path, row->frame->name);
        if (row->self) {
            fwrite(path->str, 1, path->len - 1, out);
            fprintf(out, " %" G_GUINT64_FORMAT "\n", row->self);
        }
        mv_tree_expand(tree, row);
        row = row->children ? row->children : leave(row, path);
    }
}
