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
    guint line; /* The frame's, when the listing was shown. */
};

G_DEFINE_TYPE(MvSourceView, mv_source_view, GTK_TYPE_STACK)

static guint loaded_signal;

static void fill_cell(gpointer widget, guint index, int column, MvCellContent *out)
{
    MvSourceView *self = widget;
    const MvSourceListing *listing = self->listing;
    if (column == COLUMN_COST && listing->costs[index]) {
        out->text = mv_result_format(self->view->result, listing->metric, listing->costs[index]);
        out->bar = (double)listing->costs[index] / (double)listing->highest_cost;
        out->bar_colour = MV_ORANGE;
    } else if (column == COLUMN_NUMBER) {
        out->text = g_strdup_printf("%u", index + 1);
        out->is_faint = TRUE;
    } else if (column == COLUMN_TEXT) {
        out->text = g_strdup(listing->lines->pdata[index]);
        out->is_code = TRUE;
        out->is_bold = index + 1 == self->line;
    }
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
    mv_table_refresh(self->table, listing ? listing->lines->len : 0,
                     has_moved ? self->line - 1 : mv_table_get_selected(self->table));
    gtk_stack_set_visible_child_name(GTK_STACK(self), listing ? "listing" : "problem");
    if (has_moved) {
        MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self->table), NULL);
        gtk_tree_view_column_set_fixed_width(mv_table_get_column(self->table, COLUMN_TEXT),
                                             (int)(listing->longest_line + 4) *
                                                 (mv_canvas_measure(&canvas, "0") + 1));
        g_autofree char *last = g_strdup_printf("%u", listing->lines->len);
        gtk_tree_view_column_set_fixed_width(
            mv_table_get_column(self->table, COLUMN_NUMBER),
            ((int)strlen(last) + 1) * mv_canvas_measure(&canvas, "0") + 2 * MV_CELL_PADDING);
        mv_table_reveal(self->table, self->line - 1, 0.4F);
        mv_label_take(self->path, abbreviate(listing->path));
    }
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
    guint row = mv_table_get_selected(self->table);
    if (self->listing)
        mv_open_in_editor(GTK_WIDGET(self), self->listing->path,
                          row == MV_NO_ROW ? self->line : row + 1);
}

static void mv_source_view_destroy(GtkWidget *widget)
{
    mv_source_view_show(MV_SOURCE_VIEW(widget), NULL, NULL, 0);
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
}
