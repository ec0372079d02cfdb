#include "viewer/report/table.h"

#include "viewer/analysis/describe/describe.h"
#include "viewer/analysis/profile/diff.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { VALUE_COLUMNS = 12, SHARE_COLUMNS = 6 };

static const struct {
    const char *name;
    const char *title;
} groupings[] = {
    [MV_BY_FUNCTION] = { "function", N_("Function") },
    [MV_BY_FILE] = { "file", N_("File") },
    [MV_BY_MODULE] = { "module", N_("Module") },
    [MV_BY_LINE] = { "line", N_("Line") },
};

const char *mv_grouping_name(MvGrouping grouping)
{
    return groupings[grouping].name;
}

const char *mv_grouping_title(MvGrouping grouping)
{
    return _(groupings[grouping].title);
}

static guint64 measure_change(const guint64 *values)
{
    return mv_change_size((guint64[]){ values[MV_COLUMN_BASELINE], values[MV_COLUMN_VALUE] });
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    const MvEntry *left = *(const MvEntry *const *)a, *right = *(const MvEntry *const *)b;
    int order = mv_descending(measure_change(left->cost.self), measure_change(right->cost.self));
    order =
        order ? order
              : mv_descending(measure_change(left->cost.total), measure_change(right->cost.total));
    order = order ? order
                  : mv_descending(left->cost.self[MV_COLUMN_CPU], right->cost.self[MV_COLUMN_CPU]);
    return order ? order : strcmp(left->name, right->name);
}

/* Pointers to the profile's entries, sorted by their own cost, or with a baseline by how much that
 * has changed. */
static GPtrArray *rank_entries(const MvProfile *profile)
{
    GPtrArray *ranking = g_ptr_array_sized_new(profile->entry_count);
    for (guint i = 0; i < profile->entry_count; i++)
        g_ptr_array_add(ranking, &profile->entries[i]);
    g_ptr_array_sort(ranking, compare_entries);
    return ranking;
}

void mv_write_cell(const char *text, int columns, FILE *out)
{
    fprintf(out, " %*s%s", MAX(columns - (int)g_utf8_strlen(text, -1), 0), "", text);
}

char *mv_describe_entry(const MvEntry *entry, MvGrouping grouping)
{
    const MvFrame *frame = entry->frame;
    if (grouping == MV_BY_FILE || grouping == MV_BY_MODULE)
        return g_strdup(entry->name);
    gboolean is_line = grouping == MV_BY_LINE && frame->file && frame->line;
    g_autofree char *function = mv_shorten_function(is_line ? frame->name : entry->name);
    if (is_line)
        return g_strdup_printf("%s  (%s)", entry->name, function);
    return frame->has_symbol && !g_str_equal(frame->module, function)
               ? g_strdup_printf("%s  (%s)", function, frame->module)
               : g_steal_pointer(&function);
}

static void write_share(guint64 value, guint64 total, FILE *out)
{
    g_autofree char *share = mv_format_share((double)value / (double)MAX(total, 1));
    mv_write_cell(share, SHARE_COLUMNS, out);
}

static void write_value(const MvProfile *profile, const guint64 *values, FILE *out)
{
    g_autofree char *value = mv_metric_format(profile->metric, values[MV_COLUMN_VALUE]);
    mv_write_cell(value, VALUE_COLUMNS, out);
    if (!profile->baseline) {
        write_share(values[MV_COLUMN_VALUE], profile->total[MV_COLUMN_VALUE], out);
        return;
    }
    g_autofree char *size = mv_metric_format(profile->metric, measure_change(values));
    g_autofree char *change =
        g_strconcat(values[MV_COLUMN_VALUE] < values[MV_COLUMN_BASELINE] ? "-" : "+", size, NULL);
    mv_write_cell(measure_change(values) ? change : "", VALUE_COLUMNS, out);
}

static gboolean shows_blocks(const MvProfile *profile)
{
    return profile->has_column[MV_COLUMN_BLOCKS] && !profile->baseline &&
           profile->total[MV_COLUMN_BLOCKS] != profile->total[MV_COLUMN_VALUE];
}

static gboolean shows_cpu(const MvProfile *profile)
{
    return profile->has_column[MV_COLUMN_CPU] && !mv_metric_is_sampled(profile->metric);
}

static void write_heading(const MvProfile *profile, MvGrouping grouping, FILE *out)
{
    const char *const titles[] = { _("Self"), _("Total") };
    putc('\n', out);
    for (gsize i = 0; i < G_N_ELEMENTS(titles); i++) {
        mv_write_cell(titles[i], VALUE_COLUMNS, out);
        mv_write_cell(profile->baseline ? _("Change") : "",
                      profile->baseline ? VALUE_COLUMNS : SHARE_COLUMNS, out);
    }
    if (shows_blocks(profile))
        mv_write_cell(mv_metric_is_sampled(profile->metric) ? _("Samples") : _("Blocks"),
                      VALUE_COLUMNS, out);
    if (shows_cpu(profile))
        mv_write_cell(_("CPU"), SHARE_COLUMNS, out);
    fprintf(out, "  %s\n", mv_grouping_title(grouping));
}

void mv_write_table(const MvProfile *profile, MvGrouping grouping, guint limit, FILE *out)
{
    g_autoptr(GPtrArray) ranking = rank_entries(profile);
    guint count = limit ? MIN(limit, ranking->len) : ranking->len;
    if (count)
        write_heading(profile, grouping, out);
    for (guint i = 0; i < count; i++) {
        const MvEntry *entry = ranking->pdata[i];
        g_autofree char *name = mv_describe_entry(entry, grouping);
        g_autofree char *blocks = mv_format_count(entry->cost.total[MV_COLUMN_BLOCKS]);
        write_value(profile, entry->cost.self, out);
        write_value(profile, entry->cost.total, out);
        if (shows_blocks(profile))
            mv_write_cell(blocks, VALUE_COLUMNS, out);
        if (shows_cpu(profile))
            write_share(entry->cost.total[MV_COLUMN_CPU], profile->total[MV_COLUMN_CPU], out);
        fprintf(out, "  %s\n", name);
    }
    guint rest = ranking->len - count;
    if (rest) {
        fprintf(out,
                ngettext("\n  %u more row is not listed; --limit 0 lists all.\n",
                         "\n  %u more rows are not listed; --limit 0 lists all.\n", rest),
                rest);
    }
}

static void set_columns(JsonObject *object, const MvProfile *profile, const char *part,
                        const guint64 *values)
{
    static const char *const suffixes[MV_COLUMNS] = { "", "_blocks", "_cpu", "_baseline" };
    for (MvColumn column = 0; column < MV_COLUMNS; column++) {
        g_autofree char *name = g_strconcat(part, suffixes[column], NULL);
        mv_json_set_number_or_null(object, name, profile->has_column[column], values[column]);
    }
}

void mv_json_set_table(JsonObject *report, const MvProfile *profile, MvGrouping grouping,
                       guint limit)
{
    JsonObject *table = mv_json_set_object(report, "table");
    json_object_set_string_member(table, "metric",
                                  mv_result_metric_name(profile->result, profile->metric));
    json_object_set_string_member(table, "by", mv_grouping_name(grouping));
    set_columns(table, profile, "total", profile->total);
    JsonArray *rows = mv_json_set_array(table, "rows");
    g_autoptr(GPtrArray) ranking = rank_entries(profile);
    for (guint i = 0; i < ranking->len && (!limit || i < limit); i++) {
        const MvEntry *entry = ranking->pdata[i];
        JsonObject *row = mv_json_add_object(rows);
        json_object_set_string_member(row, "name", entry->name);
        json_object_set_string_member(row, "module", entry->frame->module);
        mv_json_set_text_or_null(row, "file", grouping == MV_BY_MODULE ? NULL : entry->frame->file);
        mv_json_set_number_or_null(row, "line", grouping == MV_BY_LINE && entry->frame->line,
                                   entry->frame->line);
        set_columns(row, profile, "self", entry->cost.self);
        set_columns(row, profile, "total", entry->cost.total);
    }
}
