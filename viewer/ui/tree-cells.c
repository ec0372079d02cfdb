#include "viewer/ui/tree-cells.h"

#include "viewer/analysis/text.h"
#include "viewer/ui/tree-model.h"

#include <glib/gi18n.h>

/* Pango lays out all of a name, however little of it shows. */
enum { MAX_NAME_CHARACTERS = 400 };

static void fill_total(GtkCellRenderer *cell, const MvRow *row, const MvView *view)
{
    g_autofree char *text = mv_metric_format(view->request.metric, row->total);
    g_object_set(cell, "text", text, NULL);
}

static void fill_share(GtkCellRenderer *cell, const MvRow *row, const MvView *view)
{
    double share = (double)row->total / (double)MAX(mv_tree_root(view->tree)->total, 1);
    g_autofree char *text = mv_format_share(share);
    g_object_set(cell, "value", (int)CLAMP(share * 100, 0, 100), "text", text, NULL);
}

static void fill_self(GtkCellRenderer *cell, const MvRow *row, const MvView *view)
{
    g_autofree char *text = row->self ? mv_metric_format(view->request.metric, row->self) : NULL;
    g_object_set(cell, "text", text ? text : "", NULL);
}

static void fill_function(GtkCellRenderer *cell, const MvRow *row, G_GNUC_UNUSED const MvView *view)
{
    g_autofree char *name = mv_shorten_function(row->frame->name);
    g_autofree char *start =
        g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MAX_NAME_CHARACTERS));
    const char *note = row->is_guessed          ? _("guessed")
                       : row->frame->is_inlined ? _("inlined")
                                                : NULL;
    g_autofree char *markup =
        note ? g_markup_printf_escaped("%s  <span alpha='55%%' style='italic'>%s</span>", start,
                                       note)
             : g_markup_escape_text(start, -1);
    g_object_set(cell, "markup", markup, NULL);
}

static void fill_location(GtkCellRenderer *cell, const MvRow *row, G_GNUC_UNUSED const MvView *view)
{
    const MvFrame *frame = row->frame;
    g_autofree char *file = frame->file && frame->line ? g_path_get_basename(frame->file) : NULL;
    g_autofree char *markup =
        file ? g_markup_printf_escaped("%s:%u", file, frame->line)
             : g_markup_printf_escaped("<span alpha='55%%'>%s</span>", frame->module);
    g_object_set(cell, "markup", markup, NULL);
}

typedef struct {
    void (*fill)(GtkCellRenderer *cell, const MvRow *row, const MvView *view);
    MvView *const *view;
} Filler;

static void fill_cell(G_GNUC_UNUSED GtkTreeViewColumn *column, GtkCellRenderer *cell,
                      G_GNUC_UNUSED GtkTreeModel *model, GtkTreeIter *iter, gpointer data)
{
    const Filler *filler = data;
    filler->fill(cell, mv_tree_iter_row(iter), *filler->view);
}

void mv_tree_cells_attach(GtkTreeView *tree_view, MvView *const *view)
{
    const Filler fillers[] = { { fill_total, view },
                               { fill_share, view },
                               { fill_self, view },
                               { fill_function, view },
                               { fill_location, view } };
    for (gsize i = 0; i < G_N_ELEMENTS(fillers); i++) {
        GtkTreeViewColumn *column = gtk_tree_view_get_column(tree_view, (int)i);
        g_autoptr(GList) cells = gtk_cell_layout_get_cells(GTK_CELL_LAYOUT(column));
        Filler *filler = g_new(Filler, 1);
        *filler = fillers[i];
        gtk_tree_view_column_set_cell_data_func(column, cells->data, fill_cell, filler, g_free);
    }
}

char *mv_describe_row_location(const MvRow *row)
{
    const MvFrame *frame = row->frame;
    if (frame->file && frame->line)
        return g_strdup_printf(_("%s:%u in %s"), frame->file, frame->line, frame->module);
    if (*frame->module)
        return g_strdup_printf(_("No source line is known in %s"), frame->module);
    return g_strdup(_("This part of the stack was not recorded"));
}
