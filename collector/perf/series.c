#include "collector/perf/series.h"

#include "collector/base/clock.h"
#include "common/perf-format.h"

enum { MAX_POINTS = 256 };

/* Leaves at most about half. The ends stay, also those of a long pause. */
static void thin(MtPerfSeries *series)
{
    MtPerfPoint *points = series->items;
    const MtPerfPoint last = points[series->count - 1];
    uint64_t spacing = (last.tick - points[0].tick) / (MAX_POINTS / 4) + 1;
    uint32_t kept = 1;
    for (uint32_t i = 1; i + 1 < series->count; i++) {
        if (points[i + 1].tick - points[kept - 1].tick > spacing)
            points[kept++] = points[i];
    }
    points[kept] = last;
    series->count = kept + 1;
}

static void add_point(MtPerfSeries *series, uint64_t tick, uint64_t value)
{
    if (series->count == MAX_POINTS)
        thin(series);
    MtPerfPoint *point = mt_array_push(series);
    if (point)
        *point = (MtPerfPoint){ tick, value, mt_clock.epoch };
}

bool mt_perf_series_add(MtPerfSeries *series, uint64_t quiet_tick, uint64_t value)
{
    MtPerfPoint last = series->count ? series->items[series->count - 1] : (MtPerfPoint){ 0 };
    if (value <= last.value)
        return false;
    if (quiet_tick > last.tick || !series->count)
        add_point(series, last.tick = quiet_tick, last.value);
    /* Readers ignore a point that is no later than the one before. */
    add_point(series, mt_clock.tick > last.tick ? mt_clock.tick : last.tick + 1, value);
    return true;
}

void mt_perf_series_describe(MtEncoder *encoder, const MtPerfSeries *series, uint32_t event,
                             uint32_t process, uint32_t since)
{
    uint32_t first = series->count;
    while (first && series->items[first - 1].epoch >= since)
        first--;
    uint32_t count = series->count - first;
    if (!count)
        return;
    MtWriter *writer = mt_encoder_room(encoder, (MtChunkKind)MT_CHUNK_COUNTS,
                                       (size_t)(3 + 2 * count) * MT_MAX_VARINT_BYTES);
    mt_writer_varint(writer, event);
    mt_writer_varint(writer, process);
    mt_writer_varint(writer, count);
    for (MtPerfPoint previous = { 0 }; first < series->count; previous = series->items[first++]) {
        mt_writer_varint(writer, series->items[first].tick - previous.tick);
        mt_writer_varint(writer, series->items[first].value - previous.value);
    }
}
