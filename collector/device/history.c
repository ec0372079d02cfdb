#include "collector/device/history.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/procfs.h"
#include "collector/ingest/registry.h"
#include "common/text.h"

#include <unistd.h>

enum {
    INTERVALS = 128,
    MAX_PROCESSES = 64,
    FIRST_PROCESS = MT_SERIES_COUNT - 1,
    FIRST_WIDTH_TICKS = 1000,
    READINGS_PER_INTERVAL = 4,
    MAX_PAUSE_MS = 30000,
    GONE_DISCOUNT = 8, /* One that has gone may be the answer, if it was large. */
};

typedef struct {
    MtTaskStatus task;
    MtSeriesKind kind;
    uint32_t score_kib;
    uint32_t kib[INTERVALS];
} Series;

static Series all[FIRST_PROCESS + MAX_PROCESSES];
static unsigned series_count;
static uint64_t start_tick;
static uint64_t width_ticks = FIRST_WIDTH_TICKS;
static uint32_t count; /* Of closed intervals. */
static uint32_t epochs[INTERVALS];
static uint64_t read_ms;
static bool has_reading; /* In the open interval. */
static bool watches_processes;

void mt_system_watch_processes(void)
{
    watches_processes = true;
}

/* 0 is no reading. */
static uint32_t lower(uint32_t first, uint32_t second)
{
    return !first || (second && second < first) ? second : first;
}

static Series *find_place(uint32_t rss_kib)
{
    if (series_count < sizeof all / sizeof *all)
        return &all[series_count++];
    Series *lightest = &all[FIRST_PROCESS];
    for (Series *series = lightest; series < &all[series_count]; series++) {
        if (series->score_kib < lightest->score_kib)
            lightest = series;
    }
    /* The margin keeps two of one size from taking turns. */
    return rss_kib - rss_kib / 4 > lightest->score_kib ? lightest : NULL;
}

static void add_process(const MtTaskStatus *task)
{
    if (!task->rss_kib || task->pid == (uint32_t)getpid())
        return;
    Series *series = &all[FIRST_PROCESS];
    while (series < &all[series_count] &&
           (series->task.pid != task->pid || series->task.started != task->started))
        series++;
    if (series == &all[series_count]) {
        if (!(series = find_place(task->rss_kib)))
            return;
        *series = (Series){ .kind = MT_SERIES_PROCESS };
    }
    series->task = *task;
    series->score_kib = task->rss_kib;
    series->kib[count] = lower(series->kib[count], task->rss_kib);
}

static uint32_t ring_kib(void)
{
    uint32_t kib = 0;
    for (const MtProcess *process = mt_processes; process; process = process->next)
        kib += process->running ? sizeof(MtRing) / 1024 : 0;
    return kib;
}

static void take_reading(void)
{
    uint32_t kib[MT_SERIES_COUNT] = { 0 };
    MtTaskStatus own;
    if (!mt_meminfo_read(kib))
        return;
    uint32_t rings = ring_kib();
    kib[MT_SERIES_TMPFS] = kib[MT_SERIES_TMPFS] > rings ? kib[MT_SERIES_TMPFS] - rings : 1;
    kib[MT_SERIES_PROFILER] = mt_procfs_read_status((uint32_t)getpid(), &own) ? own.rss_kib : 0;
    for (unsigned i = 0; i < FIRST_PROCESS; i++) {
        all[i].kind = i + 1;
        all[i].kib[count] = lower(all[i].kib[count], kib[i + 1]);
    }
    if (series_count < FIRST_PROCESS)
        series_count = FIRST_PROCESS;
    if (watches_processes)
        mt_procfs_visit_processes(add_process);
}

static void close_interval(void)
{
    for (Series *series = &all[FIRST_PROCESS]; series < &all[series_count]; series++) {
        if (!series->kib[count] && has_reading)
            series->score_kib = series->task.rss_kib / GONE_DISCOUNT;
    }
    has_reading = false;
    epochs[count++] = mt_clock.epoch;
    if (count < INTERVALS)
        return;
    count /= 2;
    width_ticks *= 2;
    for (size_t i = 0; i < INTERVALS; i++) {
        epochs[i] = i < count ? epochs[2 * i + 1] : 0;
        for (Series *series = all; series < &all[series_count]; series++)
            series->kib[i] = i < count ? lower(series->kib[2 * i], series->kib[2 * i + 1]) : 0;
    }
}

void mt_system_tend(void)
{
    if (!start_tick)
        start_tick = mt_clock.tick;
    while (mt_clock.tick >= start_tick + (count + 1) * width_ticks)
        close_interval();
    uint64_t pause_ms = width_ticks / READINGS_PER_INTERVAL;
    pause_ms = pause_ms < FIRST_WIDTH_TICKS ? FIRST_WIDTH_TICKS : pause_ms;
    if (has_reading &&
        mt_clock.now_ms - read_ms < (pause_ms < MAX_PAUSE_MS ? pause_ms : MAX_PAUSE_MS))
        return;
    has_reading = true;
    read_ms = mt_clock.now_ms;
    take_reading();
}

bool mt_system_has_news(uint32_t since)
{
    return count && series_count && epochs[count - 1] >= since;
}

static void describe_series(MtEncoder *encoder, const Series *series, uint32_t first)
{
    MtWriter *writer = mt_encoder_room(encoder, MT_CHUNK_SYSTEM, MT_MAX_RECORD_BYTES);
    if (!writer->size) {
        mt_writer_varint(writer, start_tick + first * width_ticks);
        mt_writer_varint(writer, width_ticks);
        mt_writer_varint(writer, count - first);
    }
    mt_writer_varint(writer, series->kind);
    mt_writer_varint(writer, series->task.pid);
    mt_writer_varint(writer, series->task.started);
    mt_writer_varint(writer, strlen(series->task.name));
    mt_writer_bytes(writer, series->task.name, strlen(series->task.name));
    for (uint32_t i = first; i < count; i++)
        mt_writer_signed(writer, (int64_t)series->kib[i] - (i > first ? series->kib[i - 1] : 0));
}

void mt_system_describe(MtEncoder *encoder, uint32_t since)
{
    uint32_t first = count;
    while (first && epochs[first - 1] >= since)
        first--;
    for (const Series *series = all; series < &all[series_count]; series++) {
        uint32_t i = first;
        while (i < count && !series->kib[i])
            i++;
        if (i < count)
            describe_series(encoder, series, first);
    }
    mt_encoder_flush(encoder);
}
