/* The table of functions, files or modules, over the callers and callees of the selected one. */
#include "viewer/base/text.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/cost-cells.h"

#include <glib/gi18n.h>

typedef struct {
    MvFunctionsPage *page;
    MvTable *table;
    MvTree *tree; /* Its root is the selected entry. */
} Neighbours;

struct _MvFunctionsPage {
    GtkBox parent;
    MvTable *table;
    MvTable *callers;
    MvTable *callees;
    GtkEntry *search;
    MvShownView shown;
    Neighbours neighbours[2]; /* By MvTreeFlags. */
    char *chosen_group;       /* The file or module, which a selection does not tell. */
};

G_DEFINE_TYPE(MvFunctionsPage, mv_functions_page, GTK_TYPE_BOX)

static gboolean lists_functions(MvFunctionsPage *self)
{
    return self->shown.view->request.grouping == MV_BY_FUNCTION;
}

static void fill_entry_name(MvFunctionsPage *self, const MvEntry *entry, MvCellContent *out)
{
    if (lists_functions(self)) {
        mv_fill_entry_cell(entry, entry->frame, FALSE, out);
        return;
    }
    out->text = g_path_get_basename(entry->name);
    out->note = strchr(entry->name, '/') ? g_path_get_dirname(entry->name) : NULL;
}

static void fill_cell(gpointer page, guint index, int field, MvCellContent *out)
{
    MvFunctionsPage *self = page;
    const MvEntry *entry = self->shown.view->ranking->pdata[index];
    if (field == MV_FIELD_NAME)
        fill_entry_name(self, entry, out);
    else if (field == MV_FIELD_PLACE)
        mv_fill_place_cell(entry->frame, out);
    else
        mv_fill_cost_cell(self->shown.view, &entry->cost, field, out);
}

static void fill_neighbour(gpointer data, guint index, int field, MvCellContent *out)
{
    const Neighbours *neighbours = data;
    const MvRow *root = mv_tree_root(neighbours->tree), *row = &root->children[index];
    if (field == MV_FIELD_NAME) {
        fill_entry_name(neighbours->page, row->entry, out);
        return;
    }
    const MvView *view = neighbours->page->shown.view;
    out->text = mv_result_format(view->result, view->request.metric, row->total);
    out->bar = (double)row->total / (double)MAX(root->total, 1);
}

static void show_neighbours(MvFunctionsPage *self, const MvEntry *entry)
{
    for (MvTreeFlags direction = 0; direction < G_N_ELEMENTS(self->neighbours); direction++) {
        Neighbours *side = &self->neighbours[direction];
        MvTree *old = side->tree;
        side->tree =
            entry ? mv_tree_new_for_profile(self->shown.view->grouped, direction, entry) : NULL;
        mv_table_refresh(side->table, entry ? mv_tree_root(side->tree)->child_count : 0, MV_NO_ROW);
        g_clear_pointer(&old, mv_tree_unref);
    }
}

static void select_entry(MvFunctionsPage *self, const MvEntry *entry, gboolean is_chosen)
{
    const MvView *view = self->shown.view;
    MvSelection *selection = NULL;
    if (entry) {
        g_autofree char *cost = mv_view_describe_cost(view, &entry->cost);
        g_autofree char *group = g_path_get_basename(entry->name);
        selection = mv_selection_new_for_entry(
            entry, view->request.metric,
            lists_functions(self) ? g_strdup(cost)
                                  : g_strdup_printf(_("All of %s: %s"), group, cost));
    }
    g_free(self->chosen_group);
    self->chosen_group = entry && is_chosen ? g_strdup(entry->name) : NULL;
    show_neighbours(self, entry);
    mv_session_select(self->shown.session, selection, is_chosen);
}

static void on_row_selected(MvFunctionsPage *self, guint index)
{
    select_entry(self, self->shown.view->ranking->pdata[index], TRUE);
}

static void on_neighbour_opened(Neighbours *side, guint index)
{
    MvFunctionsPage *self = side->page;
    const MvEntry *entry = mv_tree_root(side->tree)->children[index].entry;
    GPtrArray *ranking = self->shown.view->ranking;
    guint place = MV_NO_ROW;
    g_ptr_array_find(ranking, entry, &place);
    mv_table_refresh(self->table, ranking->len, place);
    mv_table_reveal(self->table, place, 0.5F);
    select_entry(self, entry, TRUE);
}

static void on_heading_clicked(MvFunctionsPage *self, int field)
{
    if (!self->shown.session)
        return;
    MvRequest request = mv_session_get_request(self->shown.session);
    request.is_order_reversed = request.order == (MvCostField)field && !request.is_order_reversed;
    request.order = field;
    mv_session_amend(self->shown.session, &request);
}

static void on_search_changed(MvFunctionsPage *self)
{
    mv_shown_view_search(&self->shown, self->search);
}

static void show_headings(MvFunctionsPage *self, const MvRequest *request)
{
    for (MvCostField field = 0; field <= MV_FIELD_PLACE; field++) {
        GtkTreeViewColumn *column = mv_table_get_column(self->table, (int)field);
        gboolean descends = (field < MV_FIELD_NAME) != request->is_order_reversed;
        gtk_tree_view_column_set_sort_indicator(column, field == request->order);
        gtk_tree_view_column_set_sort_order(column,
                                            descends ? GTK_SORT_ASCENDING : GTK_SORT_DESCENDING);
    }
    gtk_tree_view_column_set_title(mv_table_get_column(self->table, MV_FIELD_NAME),
                                   request->grouping == MV_BY_FILE     ? _("File")
                                   : request->grouping == MV_BY_MODULE ? _("Module")
                                                                       : _("Function"));
}

static guint find_chosen(MvFunctionsPage *self)
{
    const MvSelection *selection = mv_session_get_selection(self->shown.session);
    const GPtrArray *ranking = self->shown.view->ranking;
    if (!selection || !selection->is_chosen)
        return MV_NO_ROW;
    const MvFrame *frame = mv_selection_frame(selection);
    guint found = MV_NO_ROW;
    for (guint i = ranking->len; i--;) {
        const MvEntry *entry = ranking->pdata[i];
        gboolean is_named = lists_functions(self) ? g_str_equal(entry->frame->name, frame->name)
                                                  : g_strcmp0(entry->name, self->chosen_group) == 0;
        if (is_named && (found == MV_NO_ROW || g_str_equal(entry->frame->module, frame->module)))
            found = i;
    }
    return found;
}

void mv_functions_page_show(GtkWidget *page, MvSession *session)
{
    MvFunctionsPage *self = MV_FUNCTIONS_PAGE(page);
    MvNews news = mv_shown_view_update(&self->shown, session);
    if (news == MV_NEWS_CLEARED) {
        mv_table_refresh(self->table, 0, MV_NO_ROW);
        show_neighbours(self, NULL);
    }
    if (news <= MV_NEWS_CLEARED)
        return;
    const MvView *view = self->shown.view;
    guint chosen = find_chosen(self), index = chosen == MV_NO_ROW ? 0 : chosen;
    mv_table_refresh(self->table, view->ranking->len, index);
    select_entry(self, view->ranking->len ? view->ranking->pdata[index] : NULL,
                 chosen != MV_NO_ROW);
    mv_table_show_cost_columns(self->table, view);
    mv_shown_view_fill_search(&self->shown, self->search);
    if (news == MV_NEWS_QUESTION) {
        show_headings(self, &view->request);
        mv_table_reveal(self->table, index, 0.5F);
    }
}

static void mv_functions_page_grab_focus(GtkWidget *widget)
{
    gtk_widget_grab_focus(GTK_WIDGET(MV_FUNCTIONS_PAGE(widget)->search));
}

static void mv_functions_page_finalize(GObject *object)
{
    MvFunctionsPage *self = MV_FUNCTIONS_PAGE(object);
    for (gsize i = 0; i < G_N_ELEMENTS(self->neighbours); i++)
        g_clear_pointer(&self->neighbours[i].tree, mv_tree_unref);
    mv_shown_view_update(&self->shown, NULL);
    g_free(self->chosen_group);
    G_OBJECT_CLASS(mv_functions_page_parent_class)->finalize(object);
}

static void mv_functions_page_class_init(MvFunctionsPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_functions_page_finalize;
    widget->grab_focus = mv_functions_page_grab_focus;
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/functions-page.ui");
    gtk_widget_class_bind_template_child(widget, MvFunctionsPage, table);
    gtk_widget_class_bind_template_child(widget, MvFunctionsPage, callers);
    gtk_widget_class_bind_template_child(widget, MvFunctionsPage, callees);
    gtk_widget_class_bind_template_child(widget, MvFunctionsPage, search);
    gtk_widget_class_bind_template_callback(widget, on_row_selected);
    gtk_widget_class_bind_template_callback(widget, on_heading_clicked);
    gtk_widget_class_bind_template_callback(widget, on_search_changed);
}

static void set_up_neighbours(MvFunctionsPage *self, MvTreeFlags direction, MvTable *table)
{
    static const MvTableColumn columns[2][2] = {
        { { MV_FIELD_TOTAL, N_("Total"), 9, TRUE }, { MV_FIELD_NAME, N_("Callees"), 0, FALSE } },
        { { MV_FIELD_TOTAL, N_("Total"), 9, TRUE }, { MV_FIELD_NAME, N_("Callers"), 0, FALSE } },
    };
    static const MvTableSpec specs[2] = {
        [MV_TREE_TOP_DOWN] = { N_("Callees"), columns[0], 2, .fill = fill_neighbour },
        [MV_TREE_BOTTOM_UP] = { N_("Callers"), columns[1], 2, .fill = fill_neighbour },
    };
    Neighbours *side = &self->neighbours[direction];
    *side = (Neighbours){ self, table, NULL };
    mv_table_set_up(table, &specs[direction], side);
    g_signal_connect_swapped(table, "row-opened", G_CALLBACK(on_neighbour_opened), side);
}

static void mv_functions_page_init(MvFunctionsPage *self)
{
    static const MvTableColumn columns[] = {
        { MV_FIELD_SELF, N_("Self"), 9, TRUE },        { MV_FIELD_TOTAL, N_("Total"), 16, TRUE },
        { MV_FIELD_CHANGE, N_("Change"), 11, TRUE },   { MV_FIELD_BLOCKS, N_("Blocks"), 8, TRUE },
        { MV_FIELD_CPU, N_("CPU"), 7, TRUE },          { MV_FIELD_NAME, N_("Function"), 0, FALSE },
        { MV_FIELD_PLACE, N_("Location"), 13, FALSE },
    };
    static const MvTableSpec spec = { N_("Functions"), columns, G_N_ELEMENTS(columns), fill_cell,
                                      .has_function_menu = TRUE };
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->table, &spec, self);
    gtk_tree_view_set_headers_clickable(mv_table_get_tree_view(self->table), TRUE);
    set_up_neighbours(self, MV_TREE_TOP_DOWN, self->callees);
    set_up_neighbours(self, MV_TREE_BOTTOM_UP, self->callers);
}
