#include "viewer/ui/widgets/source-view.h"

#include "viewer/base/text.h"
#include "viewer/ui/model/source-listing.h"
#include "viewer/ui/widgets/editor.h"
#include "viewer/ui/widgets/helpers.h"
#include "viewer/ui/widgets/table.h"

#include <glib/gi18n.h>

enum { COLUMN_COST, COLUMN_NUMBER, COLUMN_TEXT };

struct _MvSourceView {
    GtkStack parent;
    MvTable *table;
    GtkLabel *path;
    GtkLabel *problem;

    MvView *view;
    MvSelection *selection;
    const MvFrame *frame;
    gboolean is_loading;
    gboolean needs_load;

    MvSourceListing *listing;
    guint line;   /* The frame's, when the listing was shown. */
    GArray *rows; /* MvSourceRow, or NULL with no listing. */
    guint columns;
    guint rewrap_source;
};

G_DEFINE_TYPE(MvSourceView, mv_source_view, GTK_TYPE_STACK)

static guint loaded_signal;

static void fill_cell(gpointer widget, guint index, int column, MvCellContent *out)
{
    MvSourceView *self = widget;
    const MvSourceListing *listing = self->listing;
    const MvSourceRow *row = &g_array_index(self->rows, MvSourceRow, index);
    guint64 cost = listing->costs[row->line - 1];
    if (column == COLUMN_TEXT) {
        out->text = g_strdup_printf("%*s%.*s", (int)row->indent, "", (int)row->bytes, row->text);
        out->is_code = TRUE;
        out->is_bold = row->line == self->line;
    } else if (column == COLUMN_NUMBER && !row->is_continued) {
        out->text = g_strdup_printf("%u", row->line);
        out->is_faint = TRUE;
    } else if (cost && !row->is_continued) {
        out->text = mv_result_format(self->view->result, listing->metric, cost);
        out->bar = (double)cost / (double)listing->highest_cost;
        out->bar_colour = MV_ORANGE;
    }
}

/* 0 if no line is selected. */
static guint get_selected_line(MvSourceView *self)
{
    guint index = mv_table_get_selected(self->table);
    return self->rows && index < self->rows->len
               ? g_array_index(self->rows, MvSourceRow, index).line
               : 0;
}

/* How many characters fit beside the cost and the line's number. */
static guint count_columns(MvSourceView *self)
{
    static const char sample[] = "<tt>0000000000</tt>";
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self->table), NULL);
    int sample_pixels, room = gtk_widget_get_allocated_width(GTK_WIDGET(self));
    pango_layout_set_markup(layout, sample, -1);
    pango_layout_get_pixel_size(layout, &sample_pixels, NULL);
    for (int column = 0; column < COLUMN_TEXT; column++)
        room -= gtk_tree_view_column_get_fixed_width(mv_table_get_column(self->table, column));
    return (guint)MAX(room - 3 * MV_CELL_PADDING, 0) * 10 / MAX(sample_pixels, 1);
}

static void wrap_lines(MvSourceView *self, guint selected_line, gboolean reveals)
{
    g_clear_pointer(&self->rows, g_array_unref);
    self->columns = count_columns(self);
    self->rows = self->listing ? mv_source_listing_wrap(self->listing, self->columns) : NULL;
    guint count = self->rows ? self->rows->len : 0, selected = 0;
    while (selected < count &&
           g_array_index(self->rows, MvSourceRow, selected).line != selected_line)
        selected++;
    mv_table_refresh(self->table, count, selected);
    if (reveals)
        mv_table_reveal(self->table, selected, 0.4F);
}

static gboolean rewrap(gpointer widget)
{
    MvSourceView *self = widget;
    self->rewrap_source = 0;
    wrap_lines(self, get_selected_line(self), TRUE);
    return G_SOURCE_REMOVE;
}

/* Rows must not come or go while GTK lays the window out. */
static void on_size_allocated(MvSourceView *self)
{
    if (self->listing && !self->rewrap_source && count_columns(self) != self->columns)
        self->rewrap_source = g_idle_add(rewrap, self);
}

static char *abbreviate(const char *path)
{
    g_autofree char *home = g_strconcat(g_get_home_dir(), "/", NULL);
    g_autofree char *text = g_str_has_prefix(path, home)
                                ? g_strconcat("~/", path + strlen(home), NULL)
                                : g_strdup(path);
    return mv_make_printable(text);
}

/* Takes `listing`. With none, `problem` says why. */
static void set_listing(MvSourceView *self, MvSourceListing *listing, const char *problem)
{
    MvSourceListing *old = self->listing;
    gboolean has_moved = listing && (!old || !g_str_equal(old->path, listing->path) ||
                                     self->line != self->frame->line);
    self->listing = listing;
    self->line = listing ? self->frame->line : 0;
    if (has_moved) {
        MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self->table), NULL);
        g_autofree char *last = g_strdup_printf("%u", listing->lines->len);
        gtk_tree_view_column_set_fixed_width(
            mv_table_get_column(self->table, COLUMN_NUMBER),
            ((int)strlen(last) + 1) * mv_canvas_measure(&canvas, "0") + 2 * MV_CELL_PADDING);
        mv_label_take(self->path, abbreviate(listing->path));
    }
    wrap_lines(self, has_moved ? self->line : get_selected_line(self), has_moved);
    gtk_stack_set_visible_child_name(GTK_STACK(self), listing ? "listing" : "problem");
    mv_label_take(self->problem, mv_make_printable(problem ? problem : ""));
    g_clear_pointer(&old, mv_source_listing_free);
}

static void load(MvSourceView *self);

static void on_loaded(GObject *object, GAsyncResult *task, gpointer frame)
{
    MvSourceView *self = MV_SOURCE_VIEW(object);
    g_autoptr(GError) error = NULL;
    MvSourceListing *listing = mv_source_listing_load_finish(task, &error);
    self->is_loading = FALSE;
    if (self->frame == frame) {
        set_listing(self, listing, error ? error->message : NULL);
        g_signal_emit(self, loaded_signal, 0, listing != NULL);
    } else if (listing) {
        mv_source_listing_free(listing);
    }
    load(self);
}

static void load(MvSourceView *self)
{
    if (self->is_loading || !self->needs_load)
        return;
    self->is_loading = TRUE;
    self->needs_load = FALSE;
    mv_source_listing_load(self->selection->result, self->frame, self->view->result,
                           self->selection->metric, self, on_loaded, (gpointer)self->frame);
}

void mv_source_view_show(MvSourceView *self, MvView *view, MvSelection *selection, guint index)
{
    const MvFrame *frame =
        view && selection ? g_array_index(selection->stack, MvStackFrame, index).frame : NULL;
    if (frame == self->frame && (!frame || (view->result == self->view->result &&
                                            selection->metric == self->selection->metric)))
        return;
    MvSelection *old = self->selection;
    self->selection = frame ? mv_selection_ref(selection) : NULL;
    g_clear_pointer(&old, mv_selection_unref);
    self->frame = frame;
    self->needs_load = frame && frame->file && frame->line;
    if (!self->needs_load) {
        g_autofree char *problem =
            frame && *frame->module
                ? g_strdup_printf(_("No source line is known in %s"), frame->module)
                : g_strdup(_("This part of the stack was not recorded"));
        set_listing(self, NULL, problem);
    }
    mv_view_keep(&self->view, frame ? view : NULL);
    if (frame && !self->needs_load)
        g_signal_emit(self, loaded_signal, 0, FALSE);
    load(self);
}

void mv_source_view_open_in_editor(MvSourceView *self)
{
    guint line = get_selected_line(self);
    if (self->listing)
        mv_open_in_editor(GTK_WIDGET(self), self->listing->path, line ? line : self->line);
}

static void mv_source_view_destroy(GtkWidget *widget)
{
    mv_source_view_show(MV_SOURCE_VIEW(widget), NULL, NULL, 0);
    g_clear_handle_id(&MV_SOURCE_VIEW(widget)->rewrap_source, g_source_remove);
    GTK_WIDGET_CLASS(mv_source_view_parent_class)->destroy(widget);
}

static void mv_source_view_class_init(MvSourceViewClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    widget->destroy = mv_source_view_destroy;
    gtk_widget_class_set_template_from_resource(widget, "/memview/widgets/source-view.ui");
    gtk_widget_class_bind_template_child(widget, MvSourceView, table);
    gtk_widget_class_bind_template_child(widget, MvSourceView, path);
    gtk_widget_class_bind_template_child(widget, MvSourceView, problem);
    loaded_signal = g_signal_new("loaded", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL,
                                 NULL, NULL, G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
}

static void mv_source_view_init(MvSourceView *self)
{
    static const MvTableColumn columns[] = {
        { COLUMN_COST, N_("Cost"), 9, TRUE },
        { COLUMN_NUMBER, N_("Line"), 4, TRUE },
        { COLUMN_TEXT, N_("Source"), 0, FALSE },
    };
    static const MvTableSpec spec = { N_("Source"), columns, G_N_ELEMENTS(columns), fill_cell,
                                      .hides_headings = TRUE };
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->table, &spec, self);
    g_signal_connect(self, "size-allocate", G_CALLBACK(on_size_allocated), NULL);
}
