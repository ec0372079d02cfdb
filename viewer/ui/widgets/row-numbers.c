#include "viewer/ui/widgets/row-numbers.h"

struct _MvRowNumbers {
    GObject parent;
    guint count;
};

static void init_interface(GtkTreeModelIface *interface);

G_DEFINE_TYPE_WITH_CODE(MvRowNumbers, mv_row_numbers, G_TYPE_OBJECT,
                        G_IMPLEMENT_INTERFACE(GTK_TYPE_TREE_MODEL, init_interface))

static GtkTreeModelFlags get_flags(G_GNUC_UNUSED GtkTreeModel *model)
{
    return GTK_TREE_MODEL_LIST_ONLY;
}

static int get_n_columns(G_GNUC_UNUSED GtkTreeModel *model)
{
    return 0;
}

static gboolean iter_nth_child(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent, int n)
{
    *iter = (GtkTreeIter){ .stamp = 1, .user_data = GUINT_TO_POINTER(n) };
    return !parent && (guint)n < MV_ROW_NUMBERS(model)->count;
}

static gboolean get_iter(GtkTreeModel *model, GtkTreeIter *iter, GtkTreePath *path)
{
    return gtk_tree_path_get_depth(path) == 1 &&
           iter_nth_child(model, iter, NULL, gtk_tree_path_get_indices(path)[0]);
}

static GtkTreePath *get_path(G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter)
{
    return gtk_tree_path_new_from_indices((int)mv_row_number(iter), -1);
}

static gboolean iter_next(GtkTreeModel *model, GtkTreeIter *iter)
{
    return iter_nth_child(model, iter, NULL, (int)mv_row_number(iter) + 1);
}

static gboolean iter_children(GtkTreeModel *model, GtkTreeIter *iter, GtkTreeIter *parent)
{
    return iter_nth_child(model, iter, parent, 0);
}

static gboolean iter_has_child(G_GNUC_UNUSED GtkTreeModel *model, G_GNUC_UNUSED GtkTreeIter *iter)
{
    return FALSE;
}

static int iter_n_children(GtkTreeModel *model, GtkTreeIter *iter)
{
    return iter ? 0 : (int)MV_ROW_NUMBERS(model)->count;
}

static gboolean iter_parent(G_GNUC_UNUSED GtkTreeModel *model, G_GNUC_UNUSED GtkTreeIter *iter,
                            G_GNUC_UNUSED GtkTreeIter *child)
{
    return FALSE;
}

static void init_interface(GtkTreeModelIface *interface)
{
    interface->get_flags = get_flags;
    interface->get_n_columns = get_n_columns;
    interface->get_iter = get_iter;
    interface->get_path = get_path;
    interface->iter_next = iter_next;
    interface->iter_children = iter_children;
    interface->iter_has_child = iter_has_child;
    interface->iter_n_children = iter_n_children;
    interface->iter_nth_child = iter_nth_child;
    interface->iter_parent = iter_parent;
}

MvRowNumbers *mv_row_numbers_new(guint count)
{
    MvRowNumbers *self = g_object_new(mv_row_numbers_get_type(), NULL);
    self->count = count;
    return self;
}

void mv_row_numbers_resize(MvRowNumbers *self, guint count)
{
    GtkTreeModel *model = GTK_TREE_MODEL(self);
    while (self->count > count) {
        g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)--self->count, -1);
        gtk_tree_model_row_deleted(model, path);
    }
    while (self->count < count) {
        g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)self->count++, -1);
        GtkTreeIter iter;
        get_iter(model, &iter, path);
        gtk_tree_model_row_inserted(model, path, &iter);
    }
}

static void mv_row_numbers_class_init(G_GNUC_UNUSED MvRowNumbersClass *class)
{
}

static void mv_row_numbers_init(G_GNUC_UNUSED MvRowNumbers *self)
{
}
