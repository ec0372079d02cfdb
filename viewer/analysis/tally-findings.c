/* The part of a tally that comes from the collector's findings rather than from events. */
#include "viewer/analysis/tally.h"

static void add_value(MvResult *result, MvProcessResult *out, MvMetric metric, guint32 node,
                      guint64 value)
{
    out->figures.metrics[metric] += value;
    if (result->stacks[metric] && value) {
        MvStackValue stack = { node, result->processes->len, value };
        g_array_append_val(result->stacks[metric], stack);
    }
}

static void tally_leaks(const MvProcess *process, MvResult *result, MvProcessResult *out)
{
    mv_leaks_init(&out->leaks, process, result->query.to_tick, &result->hiding);
    for (guint i = 0; i < out->leaks.list->len; i++) {
        const MvLeak *leak = &g_array_index(out->leaks.list, MvLeak, i);
        if (leak->class != MT_LEAK_INTERIOR)
            add_value(result, out, MV_METRIC_LEAKED, leak->node, leak->bytes);
    }
    result->has_scan |= out->leaks.scan != NULL;
}

static void tally_growth(const MvProcess *process, MvResult *result, MvProcessResult *out)
{
    mv_growth_init(&out->growth, process, result->query.from_tick, result->query.to_tick,
                   &result->hiding);
    for (guint i = 0; i < out->growth.list->len; i++) {
        const MvGrower *grower = &g_array_index(out->growth.list, MvGrower, i);
        add_value(result, out, MV_METRIC_GROWTH, grower->node, grower->bytes_per_hour);
    }
    result->knows_growth |= out->growth.is_known;
}

static void tally_generation(MvResult *result, MvProcessResult *out)
{
    const GArray *survivors = out->generations.survivors;
    for (guint i = 0; i < survivors->len; i++) {
        const MvSurvivors *row = &g_array_index(survivors, MvSurvivors, i);
        if (!mv_generation_has_name(result->marks, row->generation, result->query.generation))
            continue;
        gboolean is_heap = row->kind == MT_SITE_HEAP;
        add_value(result, out, is_heap ? MV_METRIC_LIVE : MV_METRIC_MAPPED, row->node, row->bytes);
        out->figures.live_blocks += is_heap ? row->blocks : 0;
    }
}

static const MvResidency *find_residency(const MvFindings *findings, guint64 to_tick)
{
    for (guint i = findings ? findings->residencies->len : 0; i--;) {
        const MvResidency *residency = findings->residencies->pdata[i];
        if (residency->tick < to_tick)
            return residency;
    }
    return NULL;
}

static void note_available_memory(const MvProcess *process, MvResult *result)
{
    for (guint i = process->samples->len; i--;) {
        const MvSample *sample = &g_array_index(process->samples, MvSample, i);
        if (sample->tick < result->available_tick)
            return;
        if (sample->available_bytes && sample->tick < result->query.to_tick) {
            result->available_tick = sample->tick;
            result->available_bytes = sample->available_bytes;
            return;
        }
    }
}

void mv_tally_findings(const MvProcess *process, MvResult *result, MvProcessResult *out)
{
    tally_leaks(process, result, out);
    tally_growth(process, result, out);
    mv_generations_init(&out->generations, process, result->marks, result->query.to_tick);
    if (result->query.generation)
        tally_generation(result, out);
    out->residency = find_residency(process->findings, result->query.to_tick);
    note_available_memory(process, result);
}

guint64 mv_result_ticks_left(const MvResult *self)
{
    double bytes_per_hour = 0;
    for (guint i = 0; i < self->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(self->processes, MvProcessResult, i);
        if (process->info.end == MT_END_RUNNING || process->info.end_tick >= self->available_tick)
            bytes_per_hour += (double)process->figures.metrics[MV_METRIC_GROWTH];
    }
    if (!self->available_bytes || bytes_per_hour <= 0)
        return 0;
    double ticks = (double)self->available_bytes / bytes_per_hour * MV_TICKS_PER_HOUR;
    return (guint64)CLAMP(ticks, 1, 0x1p62);
}
