#include "viewer/analysis/query/forecast.h"

static void note_sample(const MvProcess *process, MvResult *result)
{
    for (guint i = process->samples->len; i--;) {
        const MvMemorySample *sample = &g_array_index(process->samples, MvMemorySample, i);
        if (sample->tick < result->available_tick)
            return;
        if (sample->available_bytes && sample->tick < result->query.to_tick) {
            result->available_tick = sample->tick;
            result->available_bytes = sample->available_bytes;
            result->profiler_bytes = sample->profiler_bytes;
            return;
        }
    }
}

void mv_forecast_find_available_memory(MvResult *result)
{
    const MvDeviceGrowth *device = &result->device_growth;
    if (device->bytes[MT_SERIES_AVAILABLE]) {
        result->available_tick = device->tick;
        result->available_bytes = device->bytes[MT_SERIES_AVAILABLE];
        result->profiler_bytes = device->bytes[MT_SERIES_PROFILER];
    }
    for (guint i = 0; i < result->processes->len; i++) {
        guint64 serial = g_array_index(result->processes, MvProcessResult, i).info.serial;
        note_sample(mv_capture_get_process(result->capture, serial), result);
    }
}

static double sum_growth(const MvProcessResult *process)
{
    double bytes_per_hour = 0;
    for (guint i = 0; i < process->growth.list->len; i++) {
        const MvGrower *grower = &g_array_index(process->growth.list, MvGrower, i);
        bytes_per_hour +=
            mv_site_kind_takes_memory(grower->kind) ? (double)grower->bytes_per_hour : 0;
    }
    return bytes_per_hour;
}

/* Stacks say more about a traced process than its RSS does, unless none of them grows. */
static gboolean is_counted_by_stack(const MvResult *self, guint64 serial)
{
    for (guint i = 0; serial && i < self->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(self->processes, MvProcessResult, i);
        if (process->info.serial == serial)
            return sum_growth(process) > 0;
    }
    return FALSE;
}

/* In bytes per hour, of what goes on. */
static double sum_stacks(const MvResult *self)
{
    double bytes_per_hour = 0;
    for (guint i = 0; i < self->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(self->processes, MvProcessResult, i);
        const MvProcessInfo *info = &process->info;
        if (info->end == MT_END_RUNNING ||
            (info->end_tick >= self->available_tick &&
             (!info->ran_out_of_memory || info->end_tick >= self->query.to_tick)))
            bytes_per_hour += sum_growth(process);
    }
    return bytes_per_hour;
}

static double sum_rest_of_device(const MvResult *self)
{
    double bytes_per_hour = 0;
    for (guint i = 0; i < self->device_growth.list->len; i++) {
        const MvDeviceGrower *grower = &g_array_index(self->device_growth.list, MvDeviceGrower, i);
        if (!grower->has_ended && grower->kind != MT_SERIES_SWAP &&
            !is_counted_by_stack(self, grower->serial))
            bytes_per_hour += (double)grower->trend.bytes_per_hour;
    }
    return bytes_per_hour;
}

gboolean mv_result_blames_stacks(const MvResult *self)
{
    return sum_stacks(self) >= sum_rest_of_device(self);
}

guint64 mv_result_ticks_left(const MvResult *self)
{
    double bytes_per_hour = sum_stacks(self) + sum_rest_of_device(self);
    if (!self->available_bytes || bytes_per_hour <= 0)
        return 0;
    double bytes = (double)self->available_bytes + (double)self->profiler_bytes;
    return (guint64)CLAMP(bytes / bytes_per_hour * MV_TICKS_PER_HOUR, 1, 0x1p62);
}
