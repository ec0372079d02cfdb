#include "collector/device/history.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/procfs.h"
#include "collector/model/model.h"
#include "common/text.h"

#include "collector/ingest/ring-size.h"
#include <unistd.h>

enum {
    FIRST_PROCESS = MT_SERIES_COUNT - 1,
    FIRST_WIDTH_TICKS = 1000,
    READINGS_PER_INTERVAL = 4,
    MAX_PAUSE_MS = 30000,
    GONE_DISCOUNT = 8, /* One that has gone may be the answer, if it was large. */
};

/* 0 is no reading. */
static uint32_t lower(uint32_t first, uint32_t second)
{
    return !first || (second && second < first) ? second : first;
}

static MtDeviceSeries *find_place(MtDeviceHistory *device, uint32_t rss_kib)
{
    if (device->series_count < sizeof device->series / sizeof *device->series)
        return &device->series[device->series_count++];
    MtDeviceSeries *lightest = &device->series[FIRST_PROCESS];
    for (MtDeviceSeries *series = lightest; series < &device->series[device->series_count];
         series++) {
        if (series->score_kib < lightest->score_kib)
            lightest = series;
    }
    /* The margin keeps two of one size from taking turns. */
    return rss_kib - rss_kib / 4 > lightest->score_kib ? lightest : NULL;
}

/* Returns its position, or the count of series if it has none. */
static unsigned find_series(const MtDeviceHistory *device, const MtTaskStatus *task)
{
    for (unsigned i = FIRST_PROCESS; i < device->series_count; i++) {
        if (device->series[i].task.pid == task->pid &&
            device->series[i].task.started == task->started)
            return i;
    }
    return device->series_count;
}

static void add_process(void *context, const MtTaskStatus *task)
{
    MtDeviceHistory *device = context;
    if (!task->rss_kib || task->pid == (uint32_t)getpid())
        return;
    MtDeviceSeries *series = &device->series[find_series(device, task)];
    if (series == &device->series[device->series_count]) {
        if (!(series = find_place(device, task->rss_kib)))
            return;
        *series = (MtDeviceSeries){ .kind = MT_SERIES_PROCESS };
    }
    series->task = *task;
    series->score_kib = task->rss_kib;
    series->kib[device->count] = lower(series->kib[device->count], task->rss_kib);
}

static uint32_t ring_kib(const MtDeviceHistory *device)
{
    uint32_t kib = 0;
    for (const MtProcess *process = device->model->processes; process; process = process->next)
        kib += process->running
                   ? mt_ring_size_charged_bytes(process->running->reader.halvings) / 1024
                   : 0;
    return kib;
}

static void take_reading(MtDeviceHistory *device)
{
    uint32_t kib[MT_SERIES_COUNT] = { 0 };
    MtTaskStatus own;
    if (!mt_meminfo_read(kib))
        return;
    uint32_t rings = ring_kib(device);
    kib[MT_SERIES_TMPFS] = kib[MT_SERIES_TMPFS] > rings ? kib[MT_SERIES_TMPFS] - rings : 1;
    kib[MT_SERIES_PROFILER] = mt_procfs_read_status((uint32_t)getpid(), &own) ? own.rss_kib : 0;
    for (unsigned i = 0; i < FIRST_PROCESS; i++) {
        device->series[i].kind = i + 1;
        device->series[i].kib[device->count] =
            lower(device->series[i].kib[device->count], kib[i + 1]);
    }
    if (device->series_count < FIRST_PROCESS)
        device->series_count = FIRST_PROCESS;
    if (device->watches_processes)
        mt_procfs_visit_processes(add_process, device);
}

static void close_interval(MtDeviceHistory *device)
{
    for (MtDeviceSeries *series = &device->series[FIRST_PROCESS];
         series < &device->series[device->series_count]; series++) {
        if (!series->kib[device->count] && device->has_reading)
            series->score_kib = series->task.rss_kib / GONE_DISCOUNT;
    }
    device->has_reading = false;
    mt_mark_changed(&device->epochs[device->count++]);
    if (device->count < MT_DEVICE_INTERVALS)
        return;
    device->count /= 2;
    device->width_ticks *= 2;
    for (size_t i = 0; i < MT_DEVICE_INTERVALS; i++) {
        device->epochs[i] = i < device->count ? device->epochs[2 * i + 1] : 0;
        for (MtDeviceSeries *series = device->series;
             series < &device->series[device->series_count]; series++)
            series->kib[i] =
                i < device->count ? lower(series->kib[2 * i], series->kib[2 * i + 1]) : 0;
    }
}

void mt_device_tend(MtDeviceHistory *device)
{
    if (!device->start_tick) {
        device->start_tick = mt_clock.tick;
        device->width_ticks = FIRST_WIDTH_TICKS;
    }
    while (mt_clock.tick >= device->start_tick + (device->count + 1) * device->width_ticks)
        close_interval(device);
    uint64_t pause_ms = device->width_ticks / READINGS_PER_INTERVAL;
    pause_ms = pause_ms < FIRST_WIDTH_TICKS ? FIRST_WIDTH_TICKS : pause_ms;
    if (device->has_reading &&
        mt_clock.now_ms - device->read_ms < (pause_ms < MAX_PAUSE_MS ? pause_ms : MAX_PAUSE_MS))
        return;
    device->has_reading = true;
    device->read_ms = mt_clock.now_ms;
    take_reading(device);
}

bool mt_device_watches(const MtDeviceHistory *device, const MtTaskStatus *task)
{
    return find_series(device, task) < device->series_count;
}

const MtProcess *mt_device_find_traced(const MtDeviceHistory *device, uint32_t pid)
{
    const MtProcess *process = mt_model_find_pid(device->model, pid);
    return process && process->running && !process->end ? process : NULL;
}

bool mt_device_has_news(const MtDeviceHistory *device)
{
    return device->count && device->series_count && mt_is_unsent(device->epochs[device->count - 1]);
}

static void describe_series(const MtDeviceHistory *device, MtEncoder *encoder,
                            const MtDeviceSeries *series, uint32_t first)
{
    MtWriter *writer = mt_encoder_room(encoder, MT_CHUNK_SYSTEM, MT_MAX_RECORD_BYTES);
    if (!writer->size) {
        mt_writer_varint(writer, device->start_tick + first * device->width_ticks);
        mt_writer_varint(writer, device->width_ticks);
        mt_writer_varint(writer, device->count - first);
    }
    mt_writer_varint(writer, series->kind);
    mt_writer_varint(writer, series->task.pid);
    mt_writer_varint(writer, series->task.started);
    mt_writer_varint(writer, strlen(series->task.name));
    mt_writer_bytes(writer, series->task.name, strlen(series->task.name));
    for (uint32_t i = first; i < device->count; i++)
        mt_writer_signed(writer, (int64_t)series->kib[i] - (i > first ? series->kib[i - 1] : 0));
}

void mt_device_describe(const MtDeviceHistory *device, MtEncoder *encoder, uint32_t since)
{
    uint32_t first = device->count;
    while (first && device->epochs[first - 1] >= since)
        first--;
    for (const MtDeviceSeries *series = device->series;
         series < &device->series[device->series_count]; series++) {
        uint32_t i = first;
        while (i < device->count && !series->kib[i])
            i++;
        if (i < device->count)
            describe_series(device, encoder, series, first);
    }
    mt_encoder_flush(encoder);
}
