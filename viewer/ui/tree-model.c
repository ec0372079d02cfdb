#include "viewer/ui/tree-model.h"

struct _MvTreeModel {
    GObject parent;
    MvTree *tree;
};

static void init_interface(GtkTreeModelIface *interface);

G_DEFINE_TYPE_WITH_CODE(MvTreeModel, mv_tree_model, G_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(GTK_TYPE_TREE_MODEL, init_interface))

static gboolean point_at(GtkTreeIter *iter, MvRow *row)
{
    *iter = (GtkTreeIter){ .stamp = row != NULL, .user_data = row };
    return row != NULL;
}

static MvRow *expand(GtkTreeModel *model, const GtkTreeIter *iter)
{
    MvTree *tree = MV_TREE_MODEL(model)->tree;
    MvRow *row = iter ? mv_tree_iter_row(iter) : mv_tree_root(tree);
    mv_tree_expand(tree, row);
    return row;
}

static GtkTreeModelFlags get_flags(G_GNUC_UNUSED GtkTreeModel *model)
{
    return GTK_TREE_MODEL_ITERS_PERSIST;
}

static int get_n_columns(G_GNUC_UNUSED GtkTreeModel *model)
{
    return 1;
}

static GType get_column_type(G_GNUC_UNUSED GtkTreeModel *model, G_GNUC_UNUSED int column)
{
    return G_TYPE_POINTER;
}

static gboolean iter_nth_child(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent, int n)
{
    MvRow *row = expand(model, parent);
    return point_at(iter, (guint)n < row->child_count ? &row->children[n] : NULL);
}

static gboolean get_iter(GtkTreeModel *model, GtkTreeIter *iter, GtkTreePath *path)
{
    int depth;
    const int *indices = gtk_tree_path_get_indices_with_depth(path, &depth);
    for (int level = 0; level < depth; level++) {
        if (!iter_nth_child(model, iter, level ? iter : NULL, indices[level]))
            return FALSE;
    }
    return depth > 0;
}

GtkTreePath *mv_row_to_path(const MvRow *row)
{
    GtkTreePath *path = gtk_tree_path_new();
    for (; row->parent; row = row->parent)
        gtk_tree_path_prepend_index(path, (int)(row - row->parent->children));
    return path;
}

static GtkTreePath *get_path(G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter)
{
    return mv_row_to_path(mv_tree_iter_row(iter));
}

static void get_value(G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter,
                      G_GNUC_UNUSED int column, GValue *value)
{
    g_value_set_pointer(g_value_init(value, G_TYPE_POINTER), mv_tree_iter_row(iter));
}

static gboolean iter_next(G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter)
{
    MvRow *row = mv_tree_iter_row(iter);
    return point_at(iter,
                    row + 1 < row->parent->children + row->parent->child_count ? row + 1 : NULL);
}

static gboolean iter_children(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent)
{
    return iter_nth_child(model, iter, parent, 0);
}

static gboolean iter_has_child(G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter)
{
    return mv_tree_iter_row(iter)->has_children;
}

static int iter_n_children(GtkTreeModel *model, GtkTreeIter *iter)
{
    return (int)expand(model, iter)->child_count;
}

static gboolean iter_parent(G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter,
                            GtkTreeIter *child)
{
    MvRow *parent = mv_tree_iter_row(child)->parent;
    return point_at(iter, parent->parent ? parent : NULL);
}

static void init_interface(GtkTreeModelIface *interface)
{
    interface->get_flags = get_flags;
    interface->get_n_columns = get_n_columns;
    interface->get_column_type = get_column_type;
    interface->get_iter = get_iter;
    interface->get_path = get_path;
    interface->get_value = get_value;
    interface->iter_next = iter_next;
    interface->iter_children = iter_children;
    interface->iter_has_child = iter_has_child;
    interface->iter_n_children = iter_n_children;
    interface->iter_nth_child = iter_nth_child;
    interface->iter_parent = iter_parent;
}

GtkTreeModel *mv_tree_model_new(MvTree *tree)
{
    MvTreeModel *self = g_object_new(mv_tree_model_get_type(), NULL);
    self->tree = mv_tree_ref(tree);
    return GTK_TREE_MODEL(self);
}

static void mv_tree_model_finalize(GObject *object)
{
    mv_tree_unref(MV_TREE_MODEL(object)->tree);
    G_OBJECT_CLASS(mv_tree_model_parent_class)->finalize(object);
}

static void mv_tree_model_class_init(MvTreeModelClass *class)
{
    G_OBJECT_CLASS(class)->finalize = mv_tree_model_finalize;
}

static void mv_tree_model_init(G_GNUC_UNUSED MvTreeModel *self)
{
}
