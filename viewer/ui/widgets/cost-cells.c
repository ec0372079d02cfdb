#include "viewer/ui/widgets/cost-cells.h"

#include "viewer/analysis/frames/frame-display.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { ROOMY_PIXELS = 950, FIGURE_PIXELS = 120 };

static double share_of(const MvView *view, guint64 value, MvColumn column)
{
    return (double)value / (double)MAX(view->profile->total[column], 1);
}

void mv_fill_change_cell(const MvView *view, MvMetric metric, guint64 before, guint64 after,
                         MvCellContent *out)
{
    guint64 whole =
        MAX(view->result->figures.metrics[metric], view->baseline->figures.metrics[metric]);
    out->text = mv_format_change(metric, before, after);
    out->is_faint = before == after;
    out->bar = (double)(MAX(before, after) - MIN(before, after)) / (double)MAX(whole, 1);
    out->bar_colour = after > before ? MV_ORANGE : MV_BLUE;
}

void mv_fill_cost_cell(const MvView *view, const MvCost *cost, MvCostField field,
                       MvCellContent *out)
{
    MvMetric metric = view->request.metric;
    guint64 total = cost->total[MV_COLUMN_VALUE], own = cost->self[MV_COLUMN_VALUE];
    if (field == MV_FIELD_TOTAL) {
        out->text = mv_result_format(view->result, metric, total);
        out->bar = share_of(view, total, MV_COLUMN_VALUE);
        out->note = mv_format_share(out->bar);
    } else if (field == MV_FIELD_SELF && own) {
        out->text = mv_result_format(view->result, metric, own);
        out->bar = share_of(view, own, MV_COLUMN_VALUE);
    } else if (field == MV_FIELD_BLOCKS && cost->total[MV_COLUMN_BLOCKS]) {
        out->text = mv_format_count(cost->total[MV_COLUMN_BLOCKS]);
        out->bar = share_of(view, cost->total[MV_COLUMN_BLOCKS], MV_COLUMN_BLOCKS);
    } else if (field == MV_FIELD_CPU && cost->total[MV_COLUMN_CPU]) {
        out->bar = share_of(view, cost->total[MV_COLUMN_CPU], MV_COLUMN_CPU);
        out->text = mv_format_share(out->bar);
    } else if (field == MV_FIELD_CHANGE && view->baseline) {
        mv_fill_change_cell(view, metric, cost->total[MV_COLUMN_BASELINE], total, out);
        return;
    }
    out->bar_colour = field == MV_FIELD_CPU                        ? MV_TEAL
                      : field == MV_FIELD_BLOCKS || view->baseline ? MV_GREY
                                                                   : MV_BLUE;
}

void mv_fill_name_cell(const MvFrame *frame, gboolean is_guessed, MvCellContent *out)
{
    out->text = mv_brief_function(frame->name);
    out->note = g_strdup(is_guessed ? _("guessed") : frame->is_inlined ? _("inlined") : NULL);
    out->is_function = TRUE;
    out->is_faint = mv_frame_is_system(frame);
}

void mv_fill_entry_cell(const MvEntry *entry, const MvFrame *frame, gboolean is_guessed,
                        MvCellContent *out)
{
    MvFrame named = *frame;
    named.name = entry->name;
    mv_fill_name_cell(&named, is_guessed, out);
}

void mv_fill_place_cell(const MvFrame *frame, MvCellContent *out)
{
    gboolean has_line = frame->file && frame->line;
    g_autofree char *file = has_line ? g_path_get_basename(frame->file) : NULL;
    out->text = has_line ? g_strdup_printf("%s:%u", file, frame->line) : g_strdup(frame->module);
    out->is_faint = !has_line || mv_frame_is_system(frame);
}

void mv_table_show_cost_columns(MvTable *table, const MvView *view)
{
    MvMetric metric = view->request.metric;
    gboolean has_cpu = view->has_cpu && metric != MV_METRIC_CPU;
    mv_table_show_column(table, MV_FIELD_CHANGE, view->baseline != NULL);
    mv_table_show_column(table, MV_FIELD_BLOCKS,
                         mv_metric_counts_blocks(metric) && !view->baseline);
    mv_table_show_column(table, MV_FIELD_CPU, has_cpu);
    /* In a small window the name needs the room more, and the side pane has the location. */
    int figures = has_cpu + (view->baseline || mv_metric_counts_blocks(metric));
    int width = gtk_widget_get_allocated_width(gtk_widget_get_toplevel(GTK_WIDGET(table)));
    gboolean lists_groups =
        view->request.page == MV_PAGE_FUNCTIONS && view->request.grouping != MV_BY_FUNCTION;
    mv_table_show_column(table, MV_FIELD_PLACE,
                         !lists_groups && width >= ROOMY_PIXELS + figures * FIGURE_PIXELS);
}
