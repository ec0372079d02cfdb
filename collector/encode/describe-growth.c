#include "collector/encode/describe-growth.h"

enum {
    BYTES_PER_COUNT = 4096, /* What a descriptor or a thread weighs. */
    COLUMNS = MT_INTERVAL_MEASURES + MT_MEASURES,
    MAX_SERIES_BYTES = (MT_MAX_INTERVALS + 5) * MT_MAX_VARINT_BYTES,
    MAX_HEADER_BYTES = (MT_MAX_INTERVALS + 1) * (COLUMNS + 1) * MT_MAX_VARINT_BYTES
};

/* Only the columns that differ from the previous interval's are written, after a mask of them. */
static void write_interval(MtWriter *writer, const MtInterval *interval, uint64_t previous[COLUMNS])
{
    uint64_t row[COLUMNS] = {
        [MT_INTERVAL_TICKS] = mt_interval_ticks(interval),
        [MT_INTERVAL_WORK] = interval->work,
        [MT_INTERVAL_LOW_BYTES] = interval->low_bytes,
        [MT_INTERVAL_SITES] = interval->site_count,
    };
    memcpy(&row[MT_INTERVAL_MEASURES], interval->measures, sizeof interval->measures);
    uint32_t mask = 0;
    for (unsigned column = 0; column < COLUMNS; column++)
        mask |= (uint32_t)(row[column] != previous[column]) << column;
    mt_writer_varint(writer, mask);
    for (unsigned column = 0; column < COLUMNS; column++) {
        if (row[column] != previous[column])
            mt_writer_signed(writer, (int64_t)(row[column] - previous[column]));
        previous[column] = row[column];
    }
}

static void write_intervals(MtWriter *writer, const MtProcess *process, uint32_t first)
{
    const MtIntervals *intervals = &process->growth.intervals;
    uint64_t start_tick = intervals->start_tick;
    for (uint32_t i = 0; i < first; i++)
        start_tick += mt_interval_ticks(&intervals->closed.items[i]);
    mt_writer_varint(writer, process->serial);
    mt_writer_varint(writer, start_tick);
    mt_writer_varint(writer, intervals->closed.count - first);
    uint64_t previous[COLUMNS] = { 0 };
    for (uint32_t i = first; i < intervals->closed.count; i++)
        write_interval(writer, &intervals->closed.items[i], previous);
}

/* On a 32-bit device a series can gain more than 2 GiB, but it never loses 1 GiB. */
static int64_t widen(size_t value)
{
    return value < SIZE_MAX / 4 * 3 ? (int64_t)value : (intptr_t)value;
}

static void write_series(MtEncoder *encoder, const MtProcess *process, const MtSeries *series,
                         uint32_t first)
{
    MtWriter *writer = mt_encoder_room(encoder, MT_CHUNK_HISTORY, MAX_SERIES_BYTES);
    if (!writer->size)
        write_intervals(writer, process, first);
    uint32_t node = series->depth ? series->node : 0;
    mt_writer_varint(writer, series->id);
    mt_writer_varint(writer, series->kind);
    mt_writer_varint(writer, series->depth);
    mt_writer_varint(writer,
                     encoder->renumber ? encoder->renumber(encoder->renumber_context, node) : node);
    mt_writer_varint(writer, series->thread);
    uint64_t previous = 0;
    for (uint32_t i = first; i < process->growth.intervals.closed.count; i++) {
        mt_writer_signed(writer, (int64_t)((uint64_t)widen(series->values[i]) - previous));
        previous = (uint64_t)widen(series->values[i]);
    }
}

/* In a snapshot that is cut to size, a series that never moved far is added to its kind's. */
static bool is_light(const MtGrowth *growth, const MtSeries *series, uint64_t light_bytes)
{
    int64_t lowest = 0;
    int64_t highest = 0;
    for (uint32_t i = 0; light_bytes && i < growth->intervals.closed.count; i++) {
        int64_t value = widen(series->values[i]);
        lowest = value < lowest ? value : lowest;
        highest = value > highest ? value : highest;
    }
    bool is_count = mt_site_kind(series->kind)->unit != MT_UNIT_BYTES;
    return series->depth &&
           (uint64_t)(highest - lowest) * (is_count ? BYTES_PER_COUNT : 1) < light_bytes;
}

static void write_kind(MtEncoder *encoder, const MtProcess *process, const MtSeries *own,
                       uint32_t first)
{
    const MtGrowth *growth = &process->growth;
    MtSeries sum = *own;
    for (uint32_t i = 0; i < growth->series.all.count; i++) {
        const MtSeries *series = &growth->series.all.items[i];
        if (series->kind != own->kind || !is_light(growth, series, encoder->light_bytes))
            continue;
        for (uint32_t j = first; j < growth->intervals.closed.count; j++)
            sum.values[j] += series->values[j];
    }
    write_series(encoder, process, &sum, first);
}

void mt_describe_growth(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    const MtGrowth *growth = &process->growth;
    uint32_t first = growth->intervals.closed.count;
    while (first && growth->intervals.closed.items[first - 1].epoch >= since)
        first--;
    if (first == growth->intervals.closed.count)
        return;
    mt_encoder_flush(encoder);
    write_intervals(mt_encoder_room(encoder, MT_CHUNK_HISTORY, MAX_HEADER_BYTES), process, first);
    for (uint32_t i = 0; i < growth->series.all.count; i++) {
        const MtSeries *series = &growth->series.all.items[i];
        if (series->epoch >= since && !series->depth)
            write_kind(encoder, process, series, first);
        else if (series->epoch >= since && !is_light(growth, series, encoder->light_bytes))
            write_series(encoder, process, series, first);
    }
    mt_encoder_flush(encoder);
}

void mt_describe_growth_visit_nodes(const MtProcess *process, uint64_t light_bytes,
                                    void (*visit)(void *context, uint32_t node), void *context)
{
    for (uint32_t i = 0; i < process->growth.series.all.count; i++) {
        const MtSeries *series = &process->growth.series.all.items[i];
        if (series->depth && !is_light(&process->growth, series, light_bytes))
            visit(context, series->node);
    }
}
