#include "viewer/ui/model/ranking.h"

#include "viewer/base/order.h"

#include <string.h>

static double get_key(const MvEntry *entry, MvCostField field)
{
    const MvCost *cost = &entry->cost;
    switch (field) {
    case MV_FIELD_SELF:
        return (double)cost->self[MV_COLUMN_VALUE];
    case MV_FIELD_CHANGE:
        return (double)cost->total[MV_COLUMN_VALUE] - (double)cost->total[MV_COLUMN_BASELINE];
    case MV_FIELD_BLOCKS:
        return (double)cost->total[MV_COLUMN_BLOCKS];
    case MV_FIELD_CPU:
        return (double)cost->total[MV_COLUMN_CPU];
    case MV_FIELD_TOTAL:
        return (double)cost->total[MV_COLUMN_VALUE];
    default:
        return 0;
    }
}

static int compare_entries(gconstpointer a, gconstpointer b, gpointer data)
{
    const MvRequest *request = data;
    const MvEntry *left = *(const MvEntry *const *)a, *right = *(const MvEntry *const *)b;
    double difference = get_key(right, request->order) - get_key(left, request->order);
    int order = (difference > 0) - (difference < 0);
    if (request->order == MV_FIELD_PLACE)
        order = g_strcmp0(left->frame->file ? left->frame->file : left->frame->module,
                          right->frame->file ? right->frame->file : right->frame->module);
    if (!order && request->order != MV_FIELD_NAME) {
        const MvCost *x = &left->cost, *y = &right->cost;
        order = request->order == MV_FIELD_SELF
                    ? mv_descending(x->total[MV_COLUMN_VALUE], y->total[MV_COLUMN_VALUE])
                    : mv_descending(x->self[MV_COLUMN_VALUE], y->self[MV_COLUMN_VALUE]);
    }
    order = order ? order : g_ascii_strcasecmp(left->name, right->name);
    return request->is_order_reversed ? -order : order;
}

GPtrArray *mv_search_entries(const MvProfile *profile, const MvRequest *request)
{
    GPtrArray *entries = g_ptr_array_sized_new(profile->entry_count);
    for (guint i = 0; i < profile->entry_count; i++) {
        if (!request->search || strcasestr(profile->entries[i].name, request->search))
            g_ptr_array_add(entries, (gpointer)&profile->entries[i]);
    }
    g_ptr_array_sort_with_data(entries, compare_entries, (gpointer)request);
    return entries;
}

typedef enum { UNSEEN, MISSES, MATCHES } Verdict;

static gboolean node_matches(const MvResult *result, guint32 node, const char *search)
{
    MvFrames frames = mv_resolver_frames(result->query.resolver, node);
    for (guint i = 0; i < frames.count; i++) {
        if (strcasestr(frames.frames[i].name, search))
            return TRUE;
    }
    return FALSE;
}

guint64 mv_sum_matches(const MvResult *result, MvMetric metric, const char *search)
{
    const MvNodes *nodes = result->capture->nodes;
    const GArray *stacks = result->stacks[metric];
    g_autofree guint8 *verdicts = g_new0(guint8, nodes->count);
    guint64 sum = 0;
    verdicts[0] = MISSES;
    for (guint i = 0; i < stacks->len; i++) {
        const MvStackValue *stack = &g_array_index(stacks, MvStackValue, i);
        guint32 top = stack->node;
        while (verdicts[top] == UNSEEN && !node_matches(result, top, search))
            top = mv_nodes_get(nodes, top)->parent;
        verdicts[top] = verdicts[top] == UNSEEN ? MATCHES : verdicts[top];
        for (guint32 node = stack->node; node != top; node = mv_nodes_get(nodes, node)->parent)
            verdicts[node] = verdicts[top];
        sum += verdicts[top] == MATCHES ? stack->value : 0;
    }
    return sum;
}

static guint64 measure_change(const MvEntry *entry)
{
    guint64 before = entry->cost.self[MV_COLUMN_BASELINE],
            after = entry->cost.self[MV_COLUMN_VALUE];
    return MAX(before, after) - MIN(before, after);
}

static int compare_changes(gconstpointer a, gconstpointer b)
{
    return mv_descending(measure_change(*(const MvEntry *const *)a),
                         measure_change(*(const MvEntry *const *)b));
}

GPtrArray *mv_rank_changes(const MvProfile *profile)
{
    GPtrArray *entries = g_ptr_array_new();
    for (guint i = 0; i < profile->entry_count; i++) {
        if (measure_change(&profile->entries[i]))
            g_ptr_array_add(entries, (gpointer)&profile->entries[i]);
    }
    g_ptr_array_sort(entries, compare_changes);
    return entries;
}

const MvProcessResult *mv_find_largest_residency(const MvResult *result)
{
    const MvProcessResult *largest = NULL;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        if (process->residency &&
            (!largest || process->residency->rss_bytes > largest->residency->rss_bytes))
            largest = process;
    }
    return largest;
}
