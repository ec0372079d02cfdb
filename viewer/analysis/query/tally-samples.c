/* The part of a tally that comes from perf events. */
#include "viewer/analysis/query/site-filter.h"
#include "viewer/analysis/query/tally.h"
#include "viewer/base/order.h"
#include "viewer/base/text.h"
#include "viewer/capture/samples.h"

#include <math.h>

typedef struct {
    guint64 count;
    guint64 weight;
} Sum;

/* How one event is tallied. */
typedef struct {
    MvEventResult *out;
    gboolean is_metric[2]; /* MV_METRIC_CPU and MV_METRIC_EVENT */
    double sample_value;   /* Of a clock; 0 if the value is the weight. */
    GHashTable *keys;      /* Positions from 1, by label. */
} Meter;

static void clear_key(gpointer data)
{
    g_free(((MvKeyResult *)data)->label);
}

static guint64 estimate_count(const MvPerfEvent *event, const MvResult *result)
{
    const MvPerfInfo *info = &event->info;
    double count = (double)info->count;
    if (mv_query_has_range(&result->query)) {
        const GArray *points = g_hash_table_lookup(event->histories, NULL);
        count = mv_history_at(points, (double)result->to_tick) -
                mv_history_at(points, (double)result->from_tick);
    } else if (info->running_ns && info->running_ns < info->enabled_ns) {
        count *= (double)info->enabled_ns / (double)info->running_ns;
    } else {
        return info->count;
    }
    return (guint64)CLAMP(round(count), 0, 0x1p62);
}

static gboolean is_covered(const GArray *ids, guint32 id)
{
    for (guint i = 0; ids && i < ids->len; i++) {
        if (g_array_index(ids, guint32, i) == id)
            return TRUE;
    }
    return !ids;
}

static void list_events(MvResult *result)
{
    const MvPerf *perf = result->capture->perf;
    for (guint id = 0; id < perf->events->len; id++) {
        const MvPerfEvent *event = perf->events->pdata[id];
        if (!event || !is_covered(result->query.event_ids, id))
            continue;
        MvEventResult out = { event->info, mv_make_printable(event->info.name),
                              .count = estimate_count(event, result) };
        if (*event->info.field) {
            out.keys = g_array_new(FALSE, FALSE, sizeof(MvKeyResult));
            g_array_set_clear_func(out.keys, clear_key);
        }
        g_array_append_val(result->events, out);
    }
}

static double find_period_ns(const MvPerfInfo *info)
{
    return info->hz ? 1e9 / (double)info->hz : (double)MAX(info->period, 1);
}

/* A clock's value is its count of samples. Where clocks with one name run at different rates, a
 * sample of the slower one counts for more. */
static Meter *prepare_meters(MvResult *result)
{
    const MvPerf *perf = result->capture->perf;
    const char *names[] = { mv_find_event_name(perf, "cpu"),
                            result->query.event ? mv_find_event_name(perf, result->query.event)
                                                : NULL };
    Meter *meters = g_new0(Meter, perf->events->len + 1);
    double shortest[] = { G_MAXDOUBLE, G_MAXDOUBLE };
    for (guint i = 0; i < result->events->len; i++) {
        MvEventResult *event = &g_array_index(result->events, MvEventResult, i);
        Meter *meter = &meters[event->info.id];
        meter->out = event;
        meter->keys = event->keys ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
        for (int n = 0; n < 2; n++) {
            meter->is_metric[n] = event->info.name == names[n] && mv_perf_has_samples(&event->info);
            if (meter->is_metric[n]) {
                shortest[n] = MIN(shortest[n], find_period_ns(&event->info));
                *(n ? &result->event : &result->cpu) = event;
            }
        }
    }
    for (guint id = 0; id < perf->events->len; id++) {
        Meter *meter = &meters[id];
        if ((meter->is_metric[0] || meter->is_metric[1]) && mv_perf_is_clock(&meter->out->info))
            meter->sample_value =
                find_period_ns(&meter->out->info) / shortest[!meter->is_metric[0]];
    }
    return meters;
}

static void add_row(Sum **sums, const MvCapture *capture, const MvSampleRow *row, MvRange range)
{
    const MvProcess *process = capture->processes->pdata[row->process];
    if (sums[row->process] && mv_range_has(range, row->tick) &&
        row->site < process->sample_sites->len) {
        sums[row->process][row->site].count += row->count;
        sums[row->process][row->site].weight += row->weight;
    }
}

static gboolean replay_samples(MvCapture *capture, MvRange range, Sum **sums,
                               GCancellable *cancellable, GError **error)
{
    const MvPerf *perf = capture->perf;
    for (guint i = 0; i < perf->changes->len; i++)
        add_row(sums, capture, &g_array_index(perf->changes, MvSampleRow, i), range);
    for (guint i = 0; i < perf->chunks->len; i++) {
        const MvSampleChunk *chunk = &g_array_index(perf->chunks, MvSampleChunk, i);
        MvSampleReader reader = { .capture = capture };
        if (chunk->last_tick < range.from || chunk->first_tick >= range.to)
            continue;
        if (!mv_reread_chunk(capture, chunk->offset, &reader.input, cancellable, error))
            return FALSE;
        for (guint32 left = chunk->row_count; left; left--) {
            MvSampleRow row;
            if (!mv_sample_read(&reader, &row))
                return mv_set_changed_error(capture, error);
            add_row(sums, capture, &row, range);
        }
    }
    return TRUE;
}

static void add_key(const MvResult *result, const Meter *meter, guint32 key, const char *arch,
                    Sum sum)
{
    GArray *keys = meter->out->keys;
    g_autofree char *label = mv_describe_key(result->capture, &meter->out->info, key, arch);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(meter->keys, label));
    if (!position) {
        guint64 number = g_array_index(result->capture->perf->keys, MvKey, key).number;
        MvKeyResult row = { g_steal_pointer(&label), .number = key ? number : G_MAXUINT64 };
        position = g_array_append_val(keys, row)->len;
        g_hash_table_insert(meter->keys, row.label, GUINT_TO_POINTER(position));
    }
    g_array_index(keys, MvKeyResult, position - 1).samples += sum.count;
    g_array_index(keys, MvKeyResult, position - 1).weight += sum.weight;
}

static void add_site(MvResult *result, guint index, const Meter *meter, const MvSampleSite *site,
                     Sum sum)
{
    MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, index);
    meter->out->samples += sum.count;
    meter->out->weight += sum.weight;
    if (mv_node_is_complete(mv_nodes_get(result->capture->nodes, site->site.node)))
        meter->out->complete_samples += sum.count;
    if (meter->keys)
        add_key(result, meter, site->key, process->info.arch, sum);
    guint64 value = meter->sample_value > 0
                        ? (guint64)MIN(round((double)sum.count * meter->sample_value), 0x1p62)
                        : sum.weight;
    for (MvMetric metric = MV_METRIC_CPU; metric <= MV_METRIC_EVENT; metric++) {
        if (!meter->is_metric[metric - MV_METRIC_CPU] || !value)
            continue;
        process->figures.metrics[metric] += value;
        result->figures.metrics[metric] += value;
        MvStackValue stack = { site->site.node, index, value, sum.count };
        if (result->stacks[metric])
            g_array_append_val(result->stacks[metric], stack);
    }
}

static const MvProcess *get_process(const MvResult *result, guint index)
{
    guint64 serial = g_array_index(result->processes, MvProcessResult, index).info.serial;
    return mv_capture_get_process(result->capture, serial);
}

static void add_process(MvResult *result, guint index, const Meter *meters, Sum *const *all_sums)
{
    const MvProcess *process = get_process(result, index);
    const MvSampleSite *sites = (const MvSampleSite *)process->sample_sites->data;
    const Sum *sums = all_sums[process->index];
    guint count = process->sample_sites->len;
    g_autofree guint8 *chosen =
        count ? mv_site_filter_choose(&result->query, result->frame_filter, process, &sites->site,
                                      count, sizeof *sites)
              : NULL;
    for (guint id = 0; id < count; id++) {
        Sum sum = sums ? sums[id] : (Sum){ sites[id].count, sites[id].weight };
        if (meters[sites[id].event].out && (gint64)sum.count > 0 && (!chosen || chosen[id]))
            add_site(result, index, &meters[sites[id].event], &sites[id], sum);
    }
}

static int compare_weights(gconstpointer a, gconstpointer b)
{
    const MvKeyResult *left = a, *right = b;
    int order = mv_descending(left->weight, right->weight);
    return order ? order : strcmp(left->label, right->label);
}

static int compare_numbers(gconstpointer a, gconstpointer b)
{
    return mv_ascending(((const MvKeyResult *)a)->number, ((const MvKeyResult *)b)->number);
}

gboolean mv_tally_samples(MvResult *result, GCancellable *cancellable, GError **error)
{
    MvCapture *capture = result->capture;
    MvRange range = { result->from_tick, result->to_tick };
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(sums, (int)capture->processes->len);
    gboolean needs_replay = FALSE;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcess *process = get_process(result, i);
        if (process->first_sample_tick < range.from || process->last_sample_tick >= range.to) {
            sums->pdata[process->index] = g_new0(Sum, process->sample_sites->len + 1);
            needs_replay = TRUE;
        }
    }
    if (needs_replay && !replay_samples(capture, range, (Sum **)sums->pdata, cancellable, error))
        return FALSE;

    list_events(result);
    g_autofree Meter *meters = prepare_meters(result);
    for (guint i = 0; i < result->processes->len; i++)
        add_process(result, i, meters, (Sum **)sums->pdata);
    for (guint id = 0; id < capture->perf->events->len; id++) {
        if (!meters[id].keys)
            continue;
        g_hash_table_unref(meters[id].keys);
        gboolean is_histogram = meters[id].out->info.key_form == MT_KEY_BUCKET;
        g_array_sort(meters[id].out->keys, is_histogram ? compare_numbers : compare_weights);
    }
    return TRUE;
}
