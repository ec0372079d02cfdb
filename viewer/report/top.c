#include "viewer/report/top.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"
#include "viewer/report/table.h"

#include <glib/gi18n.h>

enum { CELL_COLUMNS = 11 };

typedef struct {
    char *name;
    guint64 values[MV_TOP_COLUMNS];
} Row;

static void free_row(gpointer data)
{
    g_free(((Row *)data)->name);
    g_free(data);
}

static void add_column(const MvTop *top, MvTopColumn column, GPtrArray *rows, GHashTable *by_name)
{
    const MvMetric metrics[] = { top->sampled, top->held, MV_METRIC_ALLOCATIONS };
    g_autoptr(MvProfile) profile = mv_profile_new(column == MV_TOP_LIVE ? top->whole : top->recent,
                                                  metrics[column], NULL, top->grouping);
    for (guint i = 0; i < profile->entry_count; i++) {
        const MvEntry *entry = &profile->entries[i];
        if (!entry->cost.self[MV_COLUMN_VALUE])
            continue;
        g_autofree char *name = mv_describe_entry(entry, top->grouping);
        Row *row = g_hash_table_lookup(by_name, name);
        if (!row) {
            row = g_new0(Row, 1);
            row->name = g_steal_pointer(&name);
            g_ptr_array_add(rows, row);
            g_hash_table_insert(by_name, row->name, row);
        }
        row->values[column] += entry->cost.self[MV_COLUMN_VALUE];
    }
}

static int compare_rows(gconstpointer a, gconstpointer b, gpointer data)
{
    const Row *left = *(const Row *const *)a, *right = *(const Row *const *)b;
    MvTopColumn first = ((const MvTop *)data)->order;
    int order = mv_descending(left->values[first], right->values[first]);
    for (MvTopColumn column = 0; !order && column < MV_TOP_COLUMNS; column++)
        order = mv_descending(left->values[column], right->values[column]);
    return order ? order : strcmp(left->name, right->name);
}

static char *format_rate(const MvResult *recent, guint64 count)
{
    guint64 ticks = MAX(recent->to_tick - recent->from_tick, 1);
    return mv_format_count((count * MT_TICKS_PER_SECOND + ticks - 1) / ticks);
}

static void write_heading(const MvTop *top, FILE *out)
{
    const MvResult *whole = top->whole;
    guint running = 0;
    for (guint i = 0; i < whole->processes->len; i++)
        running += g_array_index(whole->processes, MvProcessResult, i).info.end == MT_END_RUNNING;
    g_autofree char *host = mv_make_printable(whole->device.host);
    g_autofree char *time = mv_format_time(whole->to_tick, MT_TICKS_PER_SECOND);
    g_autofree char *live = mv_format_bytes(whole->figures.metrics[MV_METRIC_LIVE]);
    g_autofree char *available = mv_format_bytes(whole->available_bytes);
    g_autofree char *rate =
        format_rate(top->recent, top->recent->figures.metrics[MV_METRIC_ALLOCATIONS]);
    fprintf(out,
            ngettext("%s at %s: %u process, %s not freed, %s allocations/s",
                     "%s at %s: %u processes, %s not freed, %s allocations/s", running),
            host, time, running, live, rate);
    if (whole->available_bytes)
        fprintf(out, _(", %s available"), available);
    g_autofree char *range = mv_describe_range(top->recent);
    g_autofree char *samples = mv_describe_total(top->recent, top->sampled);
    fprintf(out, "\n%s: %s\n", range, samples);

    const char *const titles[] = { mv_result_metric_title(top->recent, top->sampled),
                                   mv_metric_title(top->held), _("Allocs/s") };
    for (MvTopColumn column = 0; column < MV_TOP_COLUMNS; column++) {
        g_autofree char *title = g_strconcat(column == top->order ? "▾" : "", titles[column], NULL);
        mv_write_cell(title, CELL_COLUMNS, out);
    }
    fprintf(out, "  %s\n", mv_grouping_title(top->grouping));
}

void mv_write_top(const MvTop *top, FILE *out)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(free_row);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (MvTopColumn column = 0; column < MV_TOP_COLUMNS; column++)
        add_column(top, column, rows, by_name);
    g_ptr_array_sort_with_data(rows, compare_rows, (gpointer)top);
    write_heading(top, out);
    guint64 samples = MAX(top->recent->figures.metrics[top->sampled], 1);
    for (guint i = 0; i < rows->len && (!top->limit || i < top->limit); i++) {
        const Row *row = rows->pdata[i];
        char *cells[] = { mv_format_share((double)row->values[MV_TOP_CPU] / (double)samples),
                          mv_metric_format(top->held, row->values[MV_TOP_LIVE]),
                          format_rate(top->recent, row->values[MV_TOP_ALLOCATIONS]) };
        for (MvTopColumn column = 0; column < MV_TOP_COLUMNS; column++) {
            mv_write_cell(row->values[column] ? cells[column] : "", CELL_COLUMNS, out);
            g_free(cells[column]);
        }
        fprintf(out, "  %s\n", row->name);
    }
}
