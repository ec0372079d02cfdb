#include "viewer/ui/call-tree.h"

#include "viewer/ui/tree-cells.h"
#include "viewer/ui/tree-model.h"

enum { INDENT_PIXELS = 18, NAME_PIXELS = 260 };

struct _MvCallTree {
    GtkBox parent;
    GtkTreeView *tree_view;
    GtkTreeViewColumn *function_column;
    GtkLabel *function_label;
    GtkLabel *location_label;

    MvView *view;
    GHashTable *open_rows;
    gpointer selected_id;
    gboolean is_arranged_by_user;
    gboolean is_updating;
};

/* What is looked for while the rows are opened again. */
typedef struct {
    gpointer top_id;
    const MvRow *top;
    const MvRow *selected;
} Places;

G_DEFINE_TYPE(MvCallTree, mv_call_tree, GTK_TYPE_BOX)

static gpointer find_id(const MvRow *row)
{
    return row->parent ? mv_row_id(row, find_id(row->parent)) : NULL;
}

static void make_room(MvCallTree *self, int depth)
{
    int width = depth * INDENT_PIXELS + NAME_PIXELS;
    if (width > gtk_tree_view_column_get_min_width(self->function_column))
        gtk_tree_view_column_set_min_width(self->function_column, width);
}

static void on_row_expanded(MvCallTree *self, GtkTreeIter *iter, GtkTreePath *path)
{
    make_room(self, gtk_tree_path_get_depth(path));
    if (self->is_updating)
        return;
    self->is_arranged_by_user = TRUE;
    g_hash_table_add(self->open_rows, find_id(mv_tree_iter_row(iter)));
}

/* GTK closes everything below a row with it. */
static void forget_open_rows(MvCallTree *self, const MvRow *row, gpointer id)
{
    if (!g_hash_table_remove(self->open_rows, id))
        return;
    for (guint i = 0; i < row->child_count; i++)
        forget_open_rows(self, &row->children[i], mv_row_id(&row->children[i], id));
}

static void on_row_collapsed(MvCallTree *self, GtkTreeIter *iter)
{
    self->is_arranged_by_user = TRUE;
    forget_open_rows(self, mv_tree_iter_row(iter), find_id(mv_tree_iter_row(iter)));
}

static void on_row_activated(MvCallTree *self, GtkTreePath *path)
{
    if (!gtk_tree_view_collapse_row(self->tree_view, path))
        gtk_tree_view_expand_row(self->tree_view, path, FALSE);
}

static void show_details(MvCallTree *self, const MvRow *row)
{
    g_autofree char *location = row ? mv_describe_row_location(row) : NULL;
    const char *function = row ? row->frame->name : "";
    /* Setting the same text would drop what the user has selected in it. */
    if (!g_str_equal(gtk_label_get_text(self->function_label), function))
        gtk_label_set_text(self->function_label, function);
    if (!g_str_equal(gtk_label_get_text(self->location_label), location ? location : ""))
        gtk_label_set_text(self->location_label, location ? location : "");
}

static void on_selection_changed(MvCallTree *self, GtkTreeSelection *selection)
{
    GtkTreeIter iter;
    if (self->is_updating || !self->view)
        return;
    const MvRow *row =
        gtk_tree_selection_get_selected(selection, NULL, &iter) ? mv_tree_iter_row(&iter) : NULL;
    self->is_arranged_by_user = TRUE;
    self->selected_id = row ? find_id(row) : NULL;
    show_details(self, row);
}

/* GTK would open everything below a row on Shift+Right or "*", which can be millions of rows. */
static gboolean on_expand_key(MvCallTree *self, G_GNUC_UNUSED gboolean is_logical, gboolean expands)
{
    g_autoptr(GtkTreePath) path = NULL;
    gtk_tree_view_get_cursor(self->tree_view, &path, NULL);
    if (path && expands)
        gtk_tree_view_expand_row(self->tree_view, path, FALSE);
    else if (path)
        gtk_tree_view_collapse_row(self->tree_view, path);
    g_signal_stop_emission_by_name(self->tree_view, "expand-collapse-cursor-row");
    return TRUE;
}

static void choose_heaviest_path(MvCallTree *self)
{
    MvTree *tree = self->view->tree;
    MvRow *row = mv_tree_root(tree);
    gpointer id = NULL;
    g_hash_table_remove_all(self->open_rows);
    self->selected_id = NULL;
    for (guint depth = 0; (row = mv_tree_follow_heaviest(tree, row, depth)); depth++) {
        if (id)
            g_hash_table_add(self->open_rows, id);
        id = mv_row_id(row, id);
        if (!depth || !(self->view->request.tree_flags & MV_TREE_BOTTOM_UP))
            self->selected_id = id;
    }
}

static void reopen_rows(MvCallTree *self, const MvRow *parent, gpointer parent_id, Places *places)
{
    for (guint i = 0; i < parent->child_count; i++) {
        const MvRow *row = &parent->children[i];
        gpointer id = mv_row_id(row, parent_id);
        places->top = id == places->top_id ? row : places->top;
        places->selected = id == self->selected_id ? row : places->selected;
        if (g_hash_table_contains(self->open_rows, id)) {
            g_autoptr(GtkTreePath) path = mv_row_to_path(row);
            gtk_tree_view_expand_row(self->tree_view, path, FALSE);
            reopen_rows(self, row, id, places);
        }
    }
}

/* Returns NULL if the list is not scrolled. */
static gpointer find_top_id(MvCallTree *self)
{
    GtkTreeModel *model = gtk_tree_view_get_model(self->tree_view);
    g_autoptr(GtkTreePath) path = NULL;
    GtkTreeIter iter;
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->tree_view));
    if (!model || gtk_adjustment_get_value(scroll) < 1 ||
        !gtk_tree_view_get_visible_range(self->tree_view, &path, NULL) ||
        !gtk_tree_model_get_iter(model, &iter, path))
        return NULL;
    return find_id(mv_tree_iter_row(&iter));
}

static void restore_places(MvCallTree *self, const Places *places, gboolean reveals_selection)
{
    g_autoptr(GtkTreePath) selected = places->selected ? mv_row_to_path(places->selected) : NULL;
    if (selected)
        gtk_tree_view_set_cursor(self->tree_view, selected, NULL, FALSE);
    show_details(self, places->selected);
    if (reveals_selection && selected) {
        /* Low in the list, so that its callers show too. */
        gtk_tree_view_scroll_to_cell(self->tree_view, selected, NULL, TRUE, 0.8F, 0);
    } else if (mv_tree_root(self->view->tree)->child_count) {
        g_autoptr(GtkTreePath) top =
            places->top ? mv_row_to_path(places->top) : gtk_tree_path_new_first();
        gtk_tree_view_scroll_to_cell(self->tree_view, top, NULL, TRUE, 0, 0);
    }
}

static gboolean asks_the_same(const MvViewRequest *a, const MvViewRequest *b)
{
    return a->metric == b->metric && a->tree_flags == b->tree_flags &&
           a->query.serial == b->query.serial;
}

void mv_call_tree_show(MvCallTree *self, MvView *view, GHashTable *open_rows)
{
    if (view == self->view)
        return;
    Places places = { .top_id = find_top_id(self) };
    gboolean is_new = open_rows != self->open_rows ||
                      !mv_tree_root(self->view->tree)->child_count ||
                      !asks_the_same(&view->request, &self->view->request);
    g_hash_table_ref(open_rows);
    mv_call_tree_clear(self);
    self->view = mv_view_ref(view);
    self->open_rows = open_rows;
    if (is_new) {
        self->is_arranged_by_user = FALSE;
        gtk_tree_view_column_set_min_width(self->function_column, NAME_PIXELS);
    }
    gpointer was_selected = self->selected_id;
    if (!self->is_arranged_by_user)
        choose_heaviest_path(self);

    self->is_updating = TRUE;
    g_autoptr(GtkTreeModel) model = mv_tree_model_new(view->tree);
    gtk_tree_view_set_model(self->tree_view, model);
    reopen_rows(self, mv_tree_root(view->tree), NULL, &places);
    restore_places(self, &places, is_new || (self->selected_id != was_selected && !view->is_live));
    self->is_updating = FALSE;
}

void mv_call_tree_clear(MvCallTree *self)
{
    if (!self->view)
        return;
    self->is_updating = TRUE;
    gtk_tree_view_set_model(self->tree_view, NULL);
    self->is_updating = FALSE;
    g_clear_pointer(&self->view, mv_view_unref);
    g_clear_pointer(&self->open_rows, g_hash_table_unref);
}

static void mv_call_tree_destroy(GtkWidget *widget)
{
    mv_call_tree_clear(MV_CALL_TREE(widget));
    GTK_WIDGET_CLASS(mv_call_tree_parent_class)->destroy(widget);
}

static void mv_call_tree_class_init(MvCallTreeClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    widget->destroy = mv_call_tree_destroy;
    gtk_widget_class_set_template_from_resource(widget, "/memview/call-tree.ui");
    gtk_widget_class_bind_template_child(widget, MvCallTree, tree_view);
    gtk_widget_class_bind_template_child(widget, MvCallTree, function_column);
    gtk_widget_class_bind_template_child(widget, MvCallTree, function_label);
    gtk_widget_class_bind_template_child(widget, MvCallTree, location_label);
    gtk_widget_class_bind_template_callback(widget, on_row_expanded);
    gtk_widget_class_bind_template_callback(widget, on_row_collapsed);
    gtk_widget_class_bind_template_callback(widget, on_row_activated);
    gtk_widget_class_bind_template_callback(widget, on_selection_changed);
    gtk_widget_class_bind_template_callback(widget, on_expand_key);
}

static void mv_call_tree_init(MvCallTree *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_tree_cells_attach(self->tree_view, &self->view);
    gtk_tree_view_set_expander_column(self->tree_view, self->function_column);
}
