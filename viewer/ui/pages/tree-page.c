/* The call tree. It is a flat table that draws its own indentation, so that a stack of hundreds of
 * frames stays in sight and a new result needs no new model. */
#include "viewer/ui/model/outline.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/cost-cells.h"

#include <glib/gi18n.h>

enum { WIDEST_STEP_PIXELS = 14, NARROWEST_STEP_PIXELS = 3, INDENT_PERCENT = 40, NAME_PIXELS = 180 };

struct _MvTreePage {
    GtkBox parent;
    MvTable *table;
    MvShownView shown;
    GArray *outline;
    guint base_depth; /* Of rows that are not indented: the least in sight. */
    int step_pixels;
};

G_DEFINE_TYPE(MvTreePage, mv_tree_page, GTK_TYPE_BOX)

static MvOutlineRow *line_at(MvTreePage *self, guint index)
{
    return &g_array_index(self->outline, MvOutlineRow, index);
}

static int indent_of(MvTreePage *self, const MvOutlineRow *line)
{
    return (int)(MAX(line->depth, self->base_depth) - self->base_depth) * self->step_pixels;
}

static void fill_cell(gpointer page, guint index, int field, MvCellContent *out)
{
    MvTreePage *self = page;
    const MvOutlineRow *line = line_at(self, index);
    if (field == MV_FIELD_NAME) {
        mv_fill_entry_cell(line->row->entry, line->row->frame, line->row->is_guessed, out);
        out->indent_pixels = indent_of(self, line);
        out->expander = line->is_open             ? MV_EXPANDER_OPEN
                        : line->row->has_children ? MV_EXPANDER_SHUT
                                                  : MV_EXPANDER_LEAF;
    } else if (field == MV_FIELD_PLACE) {
        mv_fill_place_cell(line->row->frame, out);
    } else {
        mv_fill_cost_cell(self->shown.view, &line->row->cost, field, out);
    }
}

static gboolean fit_indentation(MvTreePage *self)
{
    guint first, last, least = G_MAXUINT, most = 0;
    if (!mv_table_get_rows_in_sight(self->table, &first, &last))
        return GDK_EVENT_PROPAGATE;
    for (guint i = first; i <= last; i++) {
        least = MIN(least, line_at(self, i)->depth);
        most = MAX(most, line_at(self, i)->depth);
    }
    int width = gtk_tree_view_column_get_width(mv_table_get_column(self->table, MV_FIELD_NAME));
    int room = MAX(MIN(width * INDENT_PERCENT / 100, width - NAME_PIXELS), 2 * WIDEST_STEP_PIXELS);
    int step = CLAMP(room / (int)MAX(most - least, 1), NARROWEST_STEP_PIXELS, WIDEST_STEP_PIXELS);
    least = MAX(least, most - MIN(most, (guint)(room / step)));
    if (least != self->base_depth || step != self->step_pixels)
        gtk_widget_queue_draw(GTK_WIDGET(self->table));
    self->base_depth = least;
    self->step_pixels = step;
    return GDK_EVENT_PROPAGATE;
}

static GHashTable *get_open_rows(MvTreePage *self)
{
    return mv_worker_get_open_rows(mv_session_get_worker(self->shown.session));
}

static void select_row(MvTreePage *self, const MvRow *row, gboolean is_chosen)
{
    const MvView *view = self->shown.view;
    mv_session_select(self->shown.session,
                      row ? mv_selection_new_for_row(row, view->request.is_tree_bottom_up,
                                                     view->request.metric,
                                                     mv_view_describe_cost(view, &row->cost))
                          : NULL,
                      is_chosen);
}

/* Returns the place of `selected`, which may be NULL. */
static guint list_rows(MvTreePage *self, const MvRow *selected)
{
    if (selected)
        mv_open_rows_reach(get_open_rows(self), selected);
    g_array_unref(self->outline);
    self->outline = mv_outline_new(self->shown.view->tree, get_open_rows(self));
    guint index = 0;
    while (index < self->outline->len && line_at(self, index)->row != selected)
        index++;
    mv_table_refresh(self->table, self->outline->len, index);
    return index;
}

static void on_row_selected(MvTreePage *self, guint index)
{
    select_row(self, line_at(self, index)->row, TRUE);
}

static void on_row_opened(MvTreePage *self, guint index)
{
    MvOutlineRow line = *line_at(self, index);
    mv_open_rows_set(get_open_rows(self), line.id, !line.is_open);
    list_rows(self, line.row);
    select_row(self, line.row, TRUE);
}

static gboolean on_button_press(MvTreePage *self, GdkEventButton *event, GtkTreeView *tree_view)
{
    g_autoptr(GtkTreePath) path = NULL;
    GtkTreeViewColumn *column;
    int x;
    if (event->button != GDK_BUTTON_PRIMARY ||
        event->window != gtk_tree_view_get_bin_window(tree_view) ||
        !gtk_tree_view_get_path_at_pos(tree_view, (int)event->x, (int)event->y, &path, &column, &x,
                                       NULL) ||
        column != mv_table_get_column(self->table, MV_FIELD_NAME))
        return GDK_EVENT_PROPAGATE;
    guint index = gtk_tree_path_get_indices(path)[0];
    x -= indent_of(self, line_at(self, index));
    if (x < 0 || x > MV_CELL_PADDING + MV_EXPANDER_PIXELS ||
        !line_at(self, index)->row->has_children)
        return GDK_EVENT_PROPAGATE;
    if (event->type == GDK_BUTTON_PRESS)
        on_row_opened(self, index);
    return GDK_EVENT_STOP;
}

static gboolean on_key_press(MvTreePage *self, GdkEventKey *event)
{
    guint index = mv_table_get_selected(self->table), key = event->keyval;
    gboolean opens = key == GDK_KEY_Right || key == GDK_KEY_plus || key == GDK_KEY_KP_Add;
    gboolean shuts = key == GDK_KEY_Left || key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract;
    if (index == MV_NO_ROW || !(opens || shuts) || event->state & GDK_MOD1_MASK)
        return GDK_EVENT_PROPAGATE;
    const MvOutlineRow *line = line_at(self, index);
    if (line->row->has_children && line->is_open == shuts) {
        on_row_opened(self, index);
    } else if (shuts ? line->depth > 0 : line->is_open) {
        guint next = index + opens;
        while (shuts && line_at(self, next)->row != line->row->parent)
            next--;
        g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)next, -1);
        gtk_tree_view_set_cursor(mv_table_get_tree_view(self->table), path, NULL, FALSE);
    }
    return GDK_EVENT_STOP;
}

void mv_tree_page_show(GtkWidget *page, MvSession *session)
{
    MvTreePage *self = MV_TREE_PAGE(page);
    MvNews news = mv_shown_view_update(&self->shown, session);
    if (news == MV_NEWS_CLEARED)
        mv_table_refresh(self->table, 0, MV_NO_ROW);
    if (news <= MV_NEWS_CLEARED)
        return;
    const MvView *view = self->shown.view;
    gboolean is_chosen;
    const MvRow *row = mv_selection_find_row(mv_session_get_selection(session), view->tree,
                                             view->request.is_tree_bottom_up, &is_chosen);
    const MvSelection *old = mv_session_get_selection(session);
    if (!is_chosen && !(old && old->is_chosen && news == MV_NEWS_FIGURES))
        g_hash_table_remove_all(get_open_rows(self));
    guint index = list_rows(self, row);
    mv_table_show_cost_columns(self->table, view);
    if (news == MV_NEWS_QUESTION)
        mv_table_reveal(self->table, index, 0.7F); /* Low, so that its callers show too. */
    select_row(self, row, is_chosen);
}

static void mv_tree_page_finalize(GObject *object)
{
    mv_shown_view_update(&MV_TREE_PAGE(object)->shown, NULL);
    g_array_unref(MV_TREE_PAGE(object)->outline);
    G_OBJECT_CLASS(mv_tree_page_parent_class)->finalize(object);
}

static void mv_tree_page_class_init(MvTreePageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_tree_page_finalize;
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/tree-page.ui");
    gtk_widget_class_bind_template_child(widget, MvTreePage, table);
    gtk_widget_class_bind_template_callback(widget, on_row_selected);
    gtk_widget_class_bind_template_callback(widget, on_row_opened);
}

static void mv_tree_page_init(MvTreePage *self)
{
    static const MvTableColumn columns[] = {
        { MV_FIELD_TOTAL, N_("Total"), 16, TRUE },     { MV_FIELD_CHANGE, N_("Change"), 11, TRUE },
        { MV_FIELD_SELF, N_("Self"), 9, TRUE },        { MV_FIELD_BLOCKS, N_("Blocks"), 8, TRUE },
        { MV_FIELD_CPU, N_("CPU"), 7, TRUE },          { MV_FIELD_NAME, N_("Function"), 0, FALSE },
        { MV_FIELD_PLACE, N_("Location"), 13, FALSE },
    };
    static const MvTableSpec spec = { N_("Call tree"), columns, G_N_ELEMENTS(columns), fill_cell,
                                      .has_function_menu = TRUE };
    gtk_widget_init_template(GTK_WIDGET(self));
    self->outline = g_array_new(FALSE, FALSE, sizeof(MvOutlineRow));
    mv_table_set_up(self->table, &spec, self);
    GtkTreeView *tree_view = mv_table_get_tree_view(self->table);
    g_signal_connect_swapped(tree_view, "draw", G_CALLBACK(fit_indentation), self);
    g_signal_connect_swapped(tree_view, "button-press-event", G_CALLBACK(on_button_press), self);
    g_signal_connect_swapped(tree_view, "key-press-event", G_CALLBACK(on_key_press), self);
}
