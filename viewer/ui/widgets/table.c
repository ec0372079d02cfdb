#include "viewer/ui/widgets/table.h"

#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/row-numbers.h"

#include <glib/gi18n.h>
#include <math.h>

enum { MAX_RESIZED_ROWS = 200, LEAST_NAME_CHARACTERS = 14, MAX_TOOLTIP_CHARACTERS = 1000 };
enum { ROW_SELECTED, ROW_OPENED, HEADING_CLICKED, SIGNALS };

struct _MvTable {
    GtkScrolledWindow parent;
    GtkTreeView *view;
    const MvTableSpec *spec;
    gpointer owner;
    guint row_count;
    guint selected;
    gboolean is_refreshing;
    guint revealed; /* Until the next frame, by when the table has its size. */
    float reveal_height;
};

G_DEFINE_TYPE(MvTable, mv_table, GTK_TYPE_SCROLLED_WINDOW)

static guint signals[SIGNALS];
G_DEFINE_QUARK(mv - table - column, column_spec)

static const MvTableColumn *spec_of(GtkTreeViewColumn *column)
{
    return g_object_get_qdata(G_OBJECT(column), column_spec_quark());
}

static MvCellContent get_content(MvTable *self, guint row, GtkTreeViewColumn *column)
{
    MvCellContent content = { .is_number = spec_of(column)->is_number, .bar_colour = MV_BLUE };
    if (row < self->row_count)
        self->spec->fill(self->owner, row, spec_of(column)->id, &content);
    return content;
}

static void fill_cell(GtkTreeViewColumn *column, GtkCellRenderer *cell,
                      G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter, gpointer table)
{
    MvCellContent content = get_content(table, mv_row_number(iter), column);
    mv_cell_set_content(MV_CELL(cell), &content);
}

static void on_heading_clicked(MvTable *self, GtkTreeViewColumn *column)
{
    g_signal_emit(self, signals[HEADING_CLICKED], 0, spec_of(column)->id);
}

static void add_column(MvTable *self, const MvTableColumn *spec, int digit_pixels)
{
    GtkCellRenderer *cell = g_object_new(mv_cell_get_type(), NULL);
    int characters = spec->width_characters ? spec->width_characters : LEAST_NAME_CHARACTERS;
    GtkTreeViewColumn *column = g_object_new(
        GTK_TYPE_TREE_VIEW_COLUMN, "title", _(spec->title), "sizing", GTK_TREE_VIEW_COLUMN_FIXED,
        "fixed-width", characters * digit_pixels + 2 * MV_CELL_PADDING, "expand",
        !spec->width_characters, "resizable", !spec->is_number, "alignment",
        (double)spec->is_number, NULL);
    g_object_set_qdata(G_OBJECT(column), column_spec_quark(), (gpointer)spec);
    gtk_tree_view_column_pack_start(column, cell, TRUE);
    gtk_tree_view_column_set_cell_data_func(column, cell, fill_cell, self, NULL);
    g_signal_connect_swapped(column, "clicked", G_CALLBACK(on_heading_clicked), self);
    gtk_tree_view_append_column(self->view, column);
}

void mv_table_set_up(MvTable *self, const MvTableSpec *spec, gpointer owner)
{
    MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self), NULL);
    self->spec = spec;
    self->owner = owner;
    for (guint i = 0; i < spec->column_count; i++)
        add_column(self, &spec->columns[i], mv_canvas_measure(&canvas, "0"));
    gtk_tree_view_set_headers_visible(self->view, !spec->hides_headings);
    gtk_tree_view_set_fixed_height_mode(self->view, TRUE);
    mv_widget_set_accessible_name(self->view, _(spec->name));
}

gboolean mv_table_get_rows_in_sight(MvTable *self, guint *first, guint *last)
{
    g_autoptr(GtkTreePath) start = NULL;
    g_autoptr(GtkTreePath) end = NULL;
    if (!self->row_count || !gtk_tree_view_get_visible_range(self->view, &start, &end))
        return FALSE;
    *first = MIN((guint)gtk_tree_path_get_indices(start)[0], self->row_count - 1);
    *last = MIN((guint)gtk_tree_path_get_indices(end)[0], self->row_count - 1);
    return TRUE;
}

/* Drawing needs no signal, but screen readers keep a copy of each cell that they have seen. */
static void announce_rows_in_sight(MvTable *self)
{
    GtkTreeModel *model = gtk_tree_view_get_model(self->view);
    guint first, last;
    if (!mv_table_get_rows_in_sight(self, &first, &last))
        return;
    for (guint row = first; row <= last; row++) {
        g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)row, -1);
        GtkTreeIter iter;
        gtk_tree_model_get_iter(model, &iter, path);
        gtk_tree_model_row_changed(model, path, &iter);
    }
}

static void resize(MvTable *self, guint row_count)
{
    GtkTreeModel *model = gtk_tree_view_get_model(self->view);
    guint difference = MAX(row_count, self->row_count) - MIN(row_count, self->row_count);
    guint first = 0, last;
    mv_table_get_rows_in_sight(self, &first, &last);
    self->row_count = row_count;
    if (model && difference <= MAX_RESIZED_ROWS) {
        mv_row_numbers_resize(MV_ROW_NUMBERS(model), row_count);
        announce_rows_in_sight(self);
        return;
    }
    g_autoptr(MvRowNumbers) numbers = mv_row_numbers_new(row_count);
    gtk_tree_view_set_model(self->view, GTK_TREE_MODEL(numbers));
    self->selected = MV_NO_ROW;
    if (first)
        mv_table_reveal(self, first, 0);
}

/* Setting the cursor scrolls to it, which a live update must not. */
static void move_cursor(MvTable *self, guint row)
{
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(self));
    double position = gtk_adjustment_get_value(scroll);
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)row, -1);
    guint first, last;
    if (mv_table_get_rows_in_sight(self, &first, &last) && row >= first && row <= last) {
        gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
        gtk_adjustment_set_value(scroll, position);
    } else {
        gtk_tree_selection_select_path(gtk_tree_view_get_selection(self->view), path);
    }
}

void mv_table_refresh(MvTable *self, guint row_count, guint selected)
{
    self->is_refreshing = TRUE;
    resize(self, row_count);
    if (selected >= row_count)
        gtk_tree_selection_unselect_all(gtk_tree_view_get_selection(self->view));
    else if (selected != self->selected)
        move_cursor(self, selected);
    self->selected = selected < row_count ? selected : MV_NO_ROW;
    self->is_refreshing = FALSE;
    gtk_widget_queue_draw(GTK_WIDGET(self->view));
}

static void scroll_to_revealed(MvTable *self)
{
    GtkAdjustment *scroll = gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(self));
    if (self->revealed >= self->row_count)
        return;
    double row_height = gtk_adjustment_get_upper(scroll) / self->row_count;
    double rows_above = floor(self->reveal_height *
                              (gtk_adjustment_get_page_size(scroll) / MAX(row_height, 1) - 1));
    gtk_adjustment_set_value(scroll, (self->revealed - MAX(rows_above, 0)) * row_height);
}

static gboolean on_draw(MvTable *self)
{
    scroll_to_revealed(self);
    self->revealed = MV_NO_ROW;
    return GDK_EVENT_PROPAGATE;
}

void mv_table_reveal(MvTable *self, guint row, float height)
{
    if (row >= self->row_count)
        return;
    g_autoptr(GtkTreePath) path = gtk_tree_path_new_from_indices((int)row, -1);
    gboolean was_refreshing = self->is_refreshing;
    self->is_refreshing = TRUE;
    if (row == self->selected)
        gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
    self->revealed = row;
    self->reveal_height = height;
    scroll_to_revealed(self);
    self->is_refreshing = was_refreshing;
}

guint mv_table_get_selected(MvTable *self)
{
    return self->selected;
}

GtkTreeView *mv_table_get_tree_view(MvTable *self)
{
    return self->view;
}

GtkTreeViewColumn *mv_table_get_column(MvTable *self, int id)
{
    for (guint i = 0; i < self->spec->column_count; i++) {
        if (self->spec->columns[i].id == id)
            return gtk_tree_view_get_column(self->view, (int)i);
    }
    g_return_val_if_reached(NULL);
}

void mv_table_show_column(MvTable *self, int id, gboolean is_shown)
{
    gtk_tree_view_column_set_visible(mv_table_get_column(self, id), is_shown);
}

static void on_selection_changed(MvTable *self, GtkTreeSelection *selection)
{
    GtkTreeIter iter;
    if (self->is_refreshing || !gtk_tree_selection_get_selected(selection, NULL, &iter) ||
        mv_row_number(&iter) == self->selected)
        return;
    self->selected = mv_row_number(&iter);
    g_signal_emit(self, signals[ROW_SELECTED], 0, self->selected);
}

static void on_row_activated(MvTable *self, GtkTreePath *path)
{
    g_signal_emit(self, signals[ROW_OPENED], 0, (guint)gtk_tree_path_get_indices(path)[0]);
}

static gboolean on_popup_menu(MvTable *self)
{
    if (self->spec->has_function_menu)
        mv_widget_pop_up_function_menu(GTK_WIDGET(self->view), NULL);
    return self->spec->has_function_menu;
}

static gboolean on_button_press(MvTable *self, GdkEventButton *event)
{
    g_autoptr(GtkTreePath) path = NULL;
    if (!self->spec->has_function_menu || !gdk_event_triggers_context_menu((GdkEvent *)event) ||
        !gtk_tree_view_get_path_at_pos(self->view, (int)event->x, (int)event->y, &path, NULL, NULL,
                                       NULL))
        return GDK_EVENT_PROPAGATE;
    gtk_tree_view_set_cursor(self->view, path, NULL, FALSE);
    mv_widget_pop_up_function_menu(GTK_WIDGET(self->view), (GdkEvent *)event);
    return GDK_EVENT_STOP;
}

/* Gives the whole of a text that is cut short. */
static gboolean on_query_tooltip(MvTable *self, int x, int y, gboolean by_key, GtkTooltip *tooltip)
{
    g_autoptr(GtkTreePath) path = NULL;
    GtkTreeViewColumn *column;
    gtk_tree_view_convert_widget_to_bin_window_coords(self->view, x, y, &x, &y);
    if (by_key || !gtk_tree_view_get_path_at_pos(self->view, x, y, &path, &column, NULL, NULL))
        return FALSE;
    MvCellContent content = get_content(self, gtk_tree_path_get_indices(path)[0], column);
    g_autofree char *text = content.text;
    g_free(content.note);
    MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self->view), NULL);
    int room = gtk_tree_view_column_get_width(column) - content.indent_pixels -
               2 * MV_CELL_PADDING - (content.expander ? MV_EXPANDER_PIXELS : 0);
    if (!text || mv_canvas_measure(&canvas, text) <= room)
        return FALSE;
    g_autofree char *start =
        g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MAX_TOOLTIP_CHARACTERS));
    gtk_tooltip_set_text(tooltip, start);
    gtk_tree_view_set_tooltip_cell(self->view, tooltip, path, column, NULL);
    return TRUE;
}

static void mv_table_destroy(GtkWidget *widget)
{
    MV_TABLE(widget)->is_refreshing = TRUE;
    MV_TABLE(widget)->row_count = 0;
    GTK_WIDGET_CLASS(mv_table_parent_class)->destroy(widget);
}

static void mv_table_constructed(GObject *object)
{
    MvTable *self = MV_TABLE(object);
    G_OBJECT_CLASS(mv_table_parent_class)->constructed(object);
    self->view = g_object_new(GTK_TYPE_TREE_VIEW, "visible", TRUE, "enable-search", FALSE,
                              "has-tooltip", TRUE, NULL);
    gtk_container_add(GTK_CONTAINER(self), GTK_WIDGET(self->view));
    g_signal_connect_swapped(gtk_tree_view_get_selection(self->view), "changed",
                             G_CALLBACK(on_selection_changed), self);
    g_signal_connect_data(self->view, "size-allocate", G_CALLBACK(scroll_to_revealed), self, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    g_signal_connect_swapped(self->view, "draw", G_CALLBACK(on_draw), self);
    g_signal_connect_swapped(self->view, "row-activated", G_CALLBACK(on_row_activated), self);
    g_signal_connect_swapped(self->view, "popup-menu", G_CALLBACK(on_popup_menu), self);
    g_signal_connect_swapped(self->view, "button-press-event", G_CALLBACK(on_button_press), self);
    g_signal_connect_swapped(self->view, "query-tooltip", G_CALLBACK(on_query_tooltip), self);
}

static guint add_signal(MvTableClass *class, const char *name, GType parameter)
{
    return g_signal_new(name, G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                        G_TYPE_NONE, 1, parameter);
}

static void mv_table_class_init(MvTableClass *class)
{
    G_OBJECT_CLASS(class)->constructed = mv_table_constructed;
    GTK_WIDGET_CLASS(class)->destroy = mv_table_destroy;
    signals[ROW_SELECTED] = add_signal(class, "row-selected", G_TYPE_UINT);
    signals[ROW_OPENED] = add_signal(class, "row-opened", G_TYPE_UINT);
    signals[HEADING_CLICKED] = add_signal(class, "heading-clicked", G_TYPE_INT);
}

static void mv_table_init(MvTable *self)
{
    self->selected = self->revealed = MV_NO_ROW;
}
