#include "viewer/analysis/holders/generations.h"

#include "viewer/base/order.h"

static int compare_marks(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const MvNote *)a)->tick, ((const MvNote *)b)->tick);
}

GArray *mv_list_marks(const MvCapture *capture)
{
    GArray *marks = g_array_copy(capture->marks);
    g_array_sort(marks, compare_marks);
    return marks;
}

gboolean mv_generation_has_name(const GArray *marks, guint number, const char *name)
{
    guint64 named;
    if (g_ascii_string_to_unsigned(name, 10, 0, marks->len, &named, NULL))
        return named == number;
    return number && g_str_equal(g_array_index(marks, MvNote, number - 1).text, name);
}

/* Of the last mark at or before `tick`. */
static guint find_number(const GArray *marks, guint64 tick)
{
    guint low = 0, high = marks->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(marks, MvNote, middle).tick <= tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int compare_identities(gconstpointer a, gconstpointer b)
{
    const MvSurvivors *left = a, *right = b;
    int order = mv_ascending(left->generation, right->generation);
    order = order ? order : mv_ascending(left->node, right->node);
    return order ? order : mv_ascending(left->kind, right->kind);
}

static int compare_weights(gconstpointer a, gconstpointer b)
{
    const MvSurvivors *left = a, *right = b;
    int order = mv_ascending(left->generation, right->generation);
    return order ? order : mv_descending(left->bytes, right->bytes);
}

static void merge_threads(GArray *survivors)
{
    g_array_sort(survivors, compare_identities);
    MvSurvivors *rows = (MvSurvivors *)survivors->data;
    guint kept = 0;
    for (guint i = 0; i < survivors->len; i++) {
        if (kept && compare_identities(&rows[kept - 1], &rows[i]) == 0) {
            rows[kept - 1].bytes += rows[i].bytes;
            rows[kept - 1].blocks += rows[i].blocks;
        } else {
            rows[kept++] = rows[i];
        }
    }
    g_array_set_size(survivors, kept);
    g_array_sort(survivors, compare_weights);
}

static void sum_generations(MvGenerations *self)
{
    MvGeneration *last = NULL;
    for (guint i = 0; i < self->survivors->len; i++) {
        const MvSurvivors *row = &g_array_index(self->survivors, MvSurvivors, i);
        if (!last || last->number != row->generation) {
            g_array_append_vals(self->list, &(MvGeneration){ row->generation, .stacks = row }, 1);
            last = &g_array_index(self->list, MvGeneration, self->list->len - 1);
        }
        last->stack_count++;
        if (mt_site_kind(row->kind)->adds_to_heap) {
            last->live_bytes += row->bytes;
            last->live_blocks += row->blocks;
        } else {
            last->mapped_bytes += row->bytes;
        }
    }
}

void mv_generations_init(MvGenerations *self, const MvProcess *process, const guint8 *chosen,
                         const GArray *marks, guint64 to_tick)
{
    *self = (MvGenerations){
        .list = g_array_new(FALSE, FALSE, sizeof(MvGeneration)),
        .survivors = g_array_new(FALSE, FALSE, sizeof(MvSurvivors)),
    };
    const MvFindings *findings = process->findings;
    if (!findings || findings->generations_tick >= to_tick)
        return;
    self->tick = findings->generations_tick;
    for (guint i = 0; i < findings->generations->len; i++) {
        const MvGenerationRow *row = &g_array_index(findings->generations, MvGenerationRow, i);
        MvSurvivors entry = {
            .generation = row->mark_tick ? find_number(marks, row->mark_tick) : 0,
            .node = process->sites[row->site].node,
            .kind = process->ledger.accounts[row->site].kind,
            .bytes = row->bytes,
            .blocks = row->blocks,
        };
        if ((!chosen || chosen[row->site]) && mv_site_kind_takes_memory(entry.kind))
            g_array_append_val(self->survivors, entry);
    }
    merge_threads(self->survivors);
    sum_generations(self);
}

void mv_generations_clear(MvGenerations *self)
{
    g_array_unref(self->list);
    g_array_unref(self->survivors);
}
