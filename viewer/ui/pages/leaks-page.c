/* What a scan found unreachable, and below it what keeps growing. */
#include "viewer/analysis/describe/describe-findings.h"
#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/describe/thresholds.h"
#include "viewer/base/text.h"
#include "viewer/ui/model/suspects.h"
#include "viewer/ui/pages/pages.h"
#include "viewer/ui/widgets/cost-cells.h"
#include "viewer/ui/widgets/helpers.h"

#include <glib/gi18n.h>

enum { HELD_INDENT_PIXELS = 18, ROOMY_PIXELS = 1300 };
enum { COLUMN_CURVE = MV_FIELD_PLACE + 1, COLUMN_HELD, COLUMN_KIND };

struct _MvLeaksPage {
    GtkBox parent;
    GtkLabel *scan_note;
    GtkLabel *no_leaks;
    GtkWidget *no_leaks_box;
    GtkWidget *find_button;
    MvTable *leaks;
    GtkLabel *growth_note;
    MvTable *growers;
    MvShownView shown;
};

G_DEFINE_TYPE(MvLeaksPage, mv_leaks_page, GTK_TYPE_BOX)

/* A process is named only where it changes, and not at all if every row is from the same. */
static gboolean names_process(const GArray *list, guint index)
{
    const MvSuspect *rows = (const MvSuspect *)list->data;
    for (guint i = 1; !index && i < list->len; i++) {
        if (rows[i].process->info.pid != rows[0].process->info.pid)
            return TRUE;
    }
    return index && rows[index].process->info.pid != rows[index - 1].process->info.pid;
}

static void fill_name(const GArray *list, guint index, MvCellContent *out)
{
    const MvSuspect *row = &g_array_index(list, MvSuspect, index);
    mv_fill_name_cell(row->frame, FALSE, out);
    if (row->grower && !row->grower->shares) {
        g_free(out->text);
        out->text = g_strdup(_("No stack"));
    }
    g_free(out->note);
    out->note = mv_suspect_is_held(row)      ? g_strdup(_("held"))
                : names_process(list, index) ? mv_describe_process(&row->process->info)
                                             : NULL;
    out->indent_pixels = mv_suspect_is_held(row) ? HELD_INDENT_PIXELS : 0;
}

static void fill_suspect(const MvView *view, const GArray *list, guint index, int column,
                         MvCellContent *out)
{
    const MvSuspect *row = &g_array_index(list, MvSuspect, index);
    MvMetric metric = row->leak ? MV_METRIC_LEAKED : MV_METRIC_GROWTH;
    if (column == MV_FIELD_NAME) {
        fill_name(list, index, out);
    } else if (column == MV_FIELD_PLACE) {
        mv_fill_place_cell(row->frame, out);
    } else if (column == COLUMN_KIND) {
        out->text = g_strdup(mv_describe_grower_kind(row->grower, row->process));
    } else if (mv_suspect_is_count(row) && column != COLUMN_CURVE) {
        if (column == MV_FIELD_TOTAL && row->value)
            out->text = mv_describe_grower_rate(row->grower);
        else if (column == COLUMN_HELD && row->value)
            out->text = mv_format_count(row->grower->bytes);
    } else if (column == MV_FIELD_TOTAL) {
        out->text = mv_result_format(view->result, metric, row->value);
        out->is_faint = mv_suspect_is_held(row);
        out->bar = (double)row->value / (double)MAX(view->result->figures.metrics[metric], 1);
        out->bar_colour = view->baseline || out->is_faint ? MV_GREY : MV_ORANGE;
    } else if (column == MV_FIELD_CHANGE && view->baseline && !mv_suspect_is_held(row)) {
        mv_fill_change_cell(view, metric, row->baseline_value, row->value, out);
    } else if (column == MV_FIELD_BLOCKS && row->leak && row->value) {
        out->text = mv_format_count(row->leak->blocks);
    } else if (column == COLUMN_HELD && row->grower && row->value) {
        out->text = mv_result_format(view->result, MV_METRIC_LIVE, row->grower->bytes);
    } else if (column == COLUMN_CURVE && row->grower && row->value) {
        out->text = g_strdup(mv_describe_confidence(row->grower->confidence));
        out->curve = row->grower->curve;
        out->curve_points = MV_CURVE_POINTS;
        out->bar_colour = MV_ORANGE;
    }
}

static void fill_leak(gpointer page, guint index, int column, MvCellContent *out)
{
    const MvView *view = MV_LEAKS_PAGE(page)->shown.view;
    fill_suspect(view, view->leaks, index, column, out);
}

static void fill_grower(gpointer page, guint index, int column, MvCellContent *out)
{
    const MvView *view = MV_LEAKS_PAGE(page)->shown.view;
    fill_suspect(view, view->growers, index, column, out);
}

static void select_row(MvLeaksPage *self, gboolean is_leak, guint index, gboolean is_chosen)
{
    const MvView *view = self->shown.view;
    const GArray *list = is_leak ? view->leaks : view->growers;
    mv_table_refresh(self->leaks, view->leaks->len, is_leak ? index : MV_NO_ROW);
    mv_table_refresh(self->growers, view->growers->len, is_leak ? MV_NO_ROW : index);
    mv_session_select(self->shown.session,
                      index < list->len ? mv_suspect_select(&g_array_index(list, MvSuspect, index))
                                        : NULL,
                      is_chosen);
}

static void on_row_selected(MvLeaksPage *self, guint index, MvTable *table)
{
    select_row(self, table == self->leaks, index, TRUE);
}

/* Several rows can have one stack, so the one that is selected now is tried first. */
static guint find_stack(const GArray *list, guint64 id, guint likely)
{
    if (likely < list->len && g_array_index(list, MvSuspect, likely).id == id)
        return likely;
    for (guint i = 0; i < list->len; i++) {
        if (g_array_index(list, MvSuspect, i).id == id)
            return i;
    }
    return MV_NO_ROW;
}

static void restore_selection(MvLeaksPage *self, gboolean reveals)
{
    const MvView *view = self->shown.view;
    const MvSelection *old = mv_session_get_selection(self->shown.session);
    gboolean is_leak = old && old->metric != MV_METRIC_GROWTH;
    guint index = !old || !old->is_chosen
                      ? MV_NO_ROW
                      : find_stack(is_leak ? view->leaks : view->growers, mv_stack_id(old->stack),
                                   mv_table_get_selected(is_leak ? self->leaks : self->growers));
    gboolean is_chosen = index != MV_NO_ROW;
    is_leak = is_chosen ? is_leak : view->leaks->len > 0;
    select_row(self, is_leak, is_chosen ? index : 0, is_chosen);
    if (reveals)
        mv_table_reveal(is_leak ? self->leaks : self->growers, is_chosen ? index : 0, 0.5F);
}

static char *describe_scans(const MvResult *result)
{
    const MvScan *latest = NULL;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvLeaks *leaks = &g_array_index(result->processes, MvProcessResult, i).leaks;
        if (leaks->scan && (!latest || leaks->scan->tick > latest->tick))
            latest = leaks->scan;
    }
    g_autofree char *scan = latest ? mv_describe_scan(latest) : NULL;
    g_autofree char *uncertain = mv_describe_uncertain(result);
    g_autofree char *partial = result->has_lower_bound && result->figures.metrics[MV_METRIC_LEAKED]
                                   ? mv_describe_partial_scan(result)
                                   : NULL;
    const char *caveat = partial ? partial : uncertain;
    return caveat ? g_strjoin(" ", caveat, scan, NULL) : g_steal_pointer(&scan);
}

static void show_notes(MvLeaksPage *self, const MvView *view)
{
    const MvResult *result = view->result;
    g_autofree char *growth = mv_describe_total(result, MV_METRIC_GROWTH);
    g_autofree char *forecast = mv_describe_forecast(result);
    g_autofree char *uncertain = mv_describe_uncertain(result);
    g_autofree char *partial = mv_describe_partial_scan(result);
    mv_label_take(self->scan_note, describe_scans(result));
    mv_label_take(self->growth_note, g_strdup(forecast ? forecast : growth));
    g_object_set(self->scan_note, "tooltip-text", gtk_label_get_text(self->scan_note), NULL);
    g_object_set(self->growth_note, "tooltip-text", gtk_label_get_text(self->growth_note), NULL);
    mv_label_show(
        self->no_leaks,
        partial     ? partial
        : uncertain ? _("Nothing is leaked for certain.")
        : result->has_scan
            ? _("Nothing is leaked: every block can still be reached.")
            : _("A scan pauses the program briefly, and finds the blocks that nothing points to."));
    gtk_widget_set_visible(self->no_leaks_box, !view->leaks->len);
    gtk_widget_set_visible(self->find_button, (!result->has_scan || partial) &&
                                                  gtk_widget_get_sensitive(self->find_button));
    gtk_widget_set_visible(GTK_WIDGET(self->leaks), view->leaks->len > 0);
    gtk_widget_set_visible(GTK_WIDGET(self->growers), view->growers->len > 0);
    mv_table_show_column(self->leaks, MV_FIELD_CHANGE, view->baseline != NULL);
    mv_table_show_column(self->growers, MV_FIELD_CHANGE, view->baseline != NULL);
}

/* The kind is each row's verdict, so it always shows whole. In a small window it takes the room of
 * the columns that the side pane has too. */
static void fit_grower_columns(MvLeaksPage *self, const MvView *view)
{
    MvCanvas canvas = mv_widget_canvas(GTK_WIDGET(self->growers), NULL);
    int widest = mv_canvas_measure(&canvas, _("Kind")) + MV_CELL_PADDING;
    for (guint i = 0; i < view->growers->len; i++) {
        const MvSuspect *row = &g_array_index(view->growers, MvSuspect, i);
        int width = mv_canvas_measure(&canvas, mv_describe_grower_kind(row->grower, row->process));
        widest = MAX(widest, width);
    }
    gtk_tree_view_column_set_fixed_width(mv_table_get_column(self->growers, COLUMN_KIND),
                                         widest + 3 * MV_CELL_PADDING);
    gboolean is_roomy =
        gtk_widget_get_allocated_width(gtk_widget_get_toplevel(GTK_WIDGET(self))) >= ROOMY_PIXELS;
    mv_table_show_column(self->growers, MV_FIELD_PLACE, is_roomy);
    mv_table_show_column(self->growers, COLUMN_HELD, is_roomy);
}

void mv_leaks_page_show(GtkWidget *page, MvSession *session)
{
    MvLeaksPage *self = MV_LEAKS_PAGE(page);
    MvNews news = mv_shown_view_update(&self->shown, session);
    if (news == MV_NEWS_CLEARED) {
        mv_table_refresh(self->leaks, 0, MV_NO_ROW);
        mv_table_refresh(self->growers, 0, MV_NO_ROW);
    }
    if (news <= MV_NEWS_CLEARED)
        return;
    restore_selection(self, news == MV_NEWS_QUESTION);
    show_notes(self, self->shown.view);
    fit_grower_columns(self, self->shown.view);
}

static void mv_leaks_page_finalize(GObject *object)
{
    mv_shown_view_update(&MV_LEAKS_PAGE(object)->shown, NULL);
    G_OBJECT_CLASS(mv_leaks_page_parent_class)->finalize(object);
}

static void mv_leaks_page_class_init(MvLeaksPageClass *class)
{
    GtkWidgetClass *widget = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = mv_leaks_page_finalize;
    gtk_widget_class_set_template_from_resource(widget, "/memview/pages/leaks-page.ui");
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, scan_note);
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, no_leaks);
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, no_leaks_box);
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, find_button);
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, leaks);
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, growth_note);
    gtk_widget_class_bind_template_child(widget, MvLeaksPage, growers);
    gtk_widget_class_bind_template_callback(widget, on_row_selected);
}

static void mv_leaks_page_init(MvLeaksPage *self)
{
    static const MvTableColumn leak_columns[] = {
        { MV_FIELD_TOTAL, N_("Leaked"), 12, TRUE },    { MV_FIELD_CHANGE, N_("Change"), 12, TRUE },
        { MV_FIELD_BLOCKS, N_("Blocks"), 9, TRUE },    { MV_FIELD_NAME, N_("Function"), 0, FALSE },
        { MV_FIELD_PLACE, N_("Location"), 14, FALSE },
    };
    static const MvTableColumn grower_columns[] = {
        { MV_FIELD_TOTAL, N_("Rate"), 12, TRUE },      { MV_FIELD_CHANGE, N_("Change"), 12, TRUE },
        { COLUMN_HELD, N_("Holds"), 9, TRUE },         { COLUMN_CURVE, N_("Trend"), 8, FALSE },
        { MV_FIELD_NAME, N_("Function"), 0, FALSE },   { COLUMN_KIND, N_("Kind"), 12, FALSE },
        { MV_FIELD_PLACE, N_("Location"), 14, FALSE },
    };
    static const MvTableSpec leaks = { N_("Leaks"), leak_columns, G_N_ELEMENTS(leak_columns),
                                       fill_leak, .has_function_menu = TRUE };
    static const MvTableSpec growers = { N_("Growers"), grower_columns,
                                         G_N_ELEMENTS(grower_columns), fill_grower,
                                         .has_function_menu = TRUE };
    gtk_widget_init_template(GTK_WIDGET(self));
    mv_table_set_up(self->leaks, &leaks, self);
    mv_table_set_up(self->growers, &growers, self);
}
