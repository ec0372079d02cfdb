#include "viewer/analysis/query/scale.h"

static gboolean adds_up_over_time(MvMetric metric)
{
    return metric != MV_METRIC_PEAK && metric != MV_METRIC_LEAKED && metric != MV_METRIC_GROWTH;
}

/* The part of the range from the first process's start to the last one's end. */
static guint64 measure_ticks(const MvResult *result)
{
    guint64 first = result->to_tick, end = result->from_tick;
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessInfo *info = &g_array_index(result->processes, MvProcessResult, i).info;
        first = MIN(first, info->start_tick);
        end = MAX(end, info->end == MT_END_RUNNING ? result->to_tick : info->end_tick + 1);
    }
    first = MAX(first, result->from_tick);
    end = MIN(end, result->to_tick);
    return end - MIN(first, end);
}

static void scale(guint64 *value, double factor)
{
    *value = mv_round_rate((double)*value * factor);
}

static void scale_histogram(MvHistogram *histogram, double factor)
{
    for (guint bucket = 0; bucket < MV_BUCKETS; bucket++) {
        scale(&histogram->blocks[bucket], factor);
        scale(&histogram->bytes[bucket], factor);
    }
}

void mv_result_scale_to(MvResult *baseline, const MvResult *result)
{
    guint64 own_ticks = measure_ticks(baseline), ticks = measure_ticks(result);
    if (result->query.is_instant || result->query.generation || !own_ticks || !ticks ||
        own_ticks == ticks)
        return;
    double factor = baseline->scale = (double)ticks / (double)own_ticks;
    for (MvMetric metric = 0; metric < MV_METRICS; metric++) {
        if (!adds_up_over_time(metric))
            continue;
        GArray *stacks = baseline->stacks[metric];
        scale(&baseline->figures.metrics[metric], factor);
        for (guint i = 0; stacks && i < stacks->len; i++) {
            scale(&g_array_index(stacks, MvStackValue, i).value, factor);
            scale(&g_array_index(stacks, MvStackValue, i).blocks, factor);
        }
    }
    scale_histogram(&baseline->sizes, factor);
    scale_histogram(&baseline->lifetimes, factor);
}

gboolean mv_result_is_scaled(const MvResult *self, MvMetric metric)
{
    return self->scale > 0 && adds_up_over_time(metric);
}
