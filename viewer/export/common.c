#include "viewer/export/common.h"

#include "viewer/analysis/query/run.h"
#include "viewer/base/text.h"

gboolean mv_metric_is_bytes(MvMetric metric)
{
    return metric != MV_METRIC_ALLOCATIONS && metric != MV_METRIC_TEMPORARY &&
           !mv_metric_counts_handles(metric) && !mv_metric_is_sampled(metric);
}

MvResult *mv_query_again(const MvResult *result, guint stack_metrics, GError **error)
{
    MvQuery query = result->query;
    query.stack_metrics = stack_metrics;
    query.wants_histograms = FALSE;
    return mv_query_run(&query, result->capture, NULL, error);
}

static int compare_stacks(gconstpointer a, gconstpointer b)
{
    const MvStackValue *left = a, *right = b;
    if (left->process != right->process)
        return left->process < right->process ? -1 : 1;
    return (left->node > right->node) - (left->node < right->node);
}

GArray *mv_sum_stacks(const MvResult *result, MvMetric metric)
{
    GArray *stacks = g_array_copy(result->stacks[metric]);
    g_array_sort(stacks, compare_stacks);
    MvStackValue *rows = (MvStackValue *)stacks->data;
    guint count = 0;
    for (guint i = 0; i < stacks->len; i++) {
        if (count && compare_stacks(&rows[count - 1], &rows[i]) == 0) {
            rows[count - 1].value += rows[i].value;
            rows[count - 1].blocks += rows[i].blocks;
        } else if (rows[i].value || rows[i].blocks) {
            rows[count++] = rows[i];
        }
    }
    return g_array_set_size(stacks, count);
}

char *mv_describe_command(const MvResult *result)
{
    if (!result->processes->len)
        return g_strdup("-");
    const MvProcessInfo *info = &g_array_index(result->processes, MvProcessResult, 0).info;
    g_autoptr(GString) words = g_string_new(NULL);
    for (gsize i = 0; i < info->command_bytes; i++)
        g_string_append_c(words, info->command[i] ? info->command[i] : ' ');
    return mv_make_printable(*g_strstrip(words->str) ? words->str : info->name);
}

MvRange mv_asked_range(const MvResult *result)
{
    guint64 from = result->query.from_tick;
    return (MvRange){ from,
                      MAX(MIN(result->query.to_tick, result->capture->last_tick + 1), from + 1) };
}

void mv_numbering_init(MvNumbering *self)
{
    self->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    self->keys = g_ptr_array_new_with_free_func(g_free);
}

void mv_numbering_clear(MvNumbering *self)
{
    g_hash_table_unref(self->numbers);
    g_ptr_array_unref(self->keys);
}

guint mv_numbering_get(MvNumbering *self, const char *key, gboolean *is_new)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(self->numbers, key));
    if (is_new)
        *is_new = !number;
    if (number)
        return number;
    char *copy = g_strdup(key);
    g_ptr_array_add(self->keys, copy);
    g_hash_table_insert(self->numbers, copy, GUINT_TO_POINTER(self->keys->len));
    return self->keys->len;
}

char *mv_function_key(const MvFrame *frame)
{
    return g_strjoin("\n", frame->name, frame->module, frame->file ? frame->file : "", NULL);
}
