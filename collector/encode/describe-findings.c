#include "collector/encode/describe-findings.h"

#include "collector/encode/describe-growth.h"
#include "collector/encode/describe-holders.h"
#include "collector/encode/light-sites.h"
#include "collector/model/model.h"
#include "common/record.h"

enum { LIGHT_ROWS = 256 };

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void add_numbers(MtWriter *writer, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mt_writer_varint(writer, numbers[i]);
}

/* Makes room for a row. Returns true if that began a chunk, and wrote its header. */
static bool start_row(MtEncoder *encoder, MtChunkKind kind, const uint64_t *header, size_t count)
{
    MtWriter *writer = mt_encoder_room(encoder, kind, MT_MAX_RECORD_BYTES);
    bool is_new = !writer->size;
    if (is_new)
        add_numbers(writer, header, count);
    return is_new;
}

void mt_describe_marks(MtEncoder *encoder, const MtMarks *marks, uint32_t serial, uint32_t since)
{
    for (uint32_t i = 0; i < marks->count; i++) {
        if (marks->items[i].epoch < since)
            continue;
        MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_MARK);
        mt_record_number(writer, MT_MARK_PROCESS, serial);
        mt_record_number(writer, MT_MARK_TICK, marks->items[i].tick);
        mt_record_string(writer, MT_MARK_LABEL, marks->items[i].label);
        mt_record_number(writer, MT_MARK_TOTAL, marks->items[i].total);
        mt_record_end(writer);
    }
}

static void describe_generations(MtEncoder *encoder, const MtProcess *process)
{
    const MtTally *tally = &process->generations.tally;
    const uint64_t header[] = { process->serial, process->generations.tick };
    start_row(encoder, MT_CHUNK_GENERATIONS, header, COUNT(header));
    for (uint32_t i = 0; i < tally->rows.count; i++) {
        const MtTallyRow *row = &tally->rows.items[i];
        if (mt_process_site_is_light(process, row->site, encoder->light_bytes))
            continue;
        const uint64_t numbers[] = { row->site, row->detail, row->bytes, row->blocks };
        start_row(encoder, MT_CHUNK_GENERATIONS, header, COUNT(header));
        add_numbers(&encoder->writer, numbers, COUNT(numbers));
    }
    mt_encoder_flush(encoder);
}

static void describe_leak(MtEncoder *encoder, const uint64_t header[2], const MtTallyRow *row,
                          const MtPreview *preview)
{
    const uint64_t numbers[] = { row->kind,
                                 row->site,
                                 row->detail,
                                 row->blocks,
                                 row->bytes,
                                 row->first_address,
                                 preview ? preview->size : 0 };
    start_row(encoder, MT_CHUNK_LEAKS, header, 2);
    add_numbers(&encoder->writer, numbers, COUNT(numbers));
    if (preview)
        mt_writer_bytes(&encoder->writer, preview->bytes, preview->size);
}

static void describe_leaks(MtEncoder *encoder, const MtProcess *process, const MtScanResult *scan)
{
    const uint64_t header[] = { process->serial, scan->id };
    /* The rows of light sites are summed as their sites are. A sum that loses its place here is
     * written in several rows, which a reader adds. */
    MtTallyRow sums[LIGHT_ROWS] = { 0 };
    for (uint32_t i = 0; i < scan->leaks.rows.count; i++) {
        MtTallyRow row = scan->leaks.rows.items[i];
        if (row.kind == MT_LEAK_INDIRECT)
            row.detail = mt_light_sites_id(encoder->light_sites, (uint32_t)row.detail);
        row.site = mt_light_sites_id(encoder->light_sites, row.site);
        if (row.site < process->sites.all.count) {
            describe_leak(encoder, header, &row,
                          i < scan->previews.count ? &scan->previews.items[i] : NULL);
            continue;
        }
        MtTallyRow *sum =
            &sums[mt_index_mix(row.site, (uint32_t)row.detail * 4 + row.kind) % LIGHT_ROWS];
        if (sum->site == row.site && sum->kind == row.kind && sum->detail == row.detail) {
            row.bytes += sum->bytes;
            row.blocks += sum->blocks;
        } else if (sum->blocks) {
            describe_leak(encoder, header, sum, NULL);
        }
        *sum = row;
    }
    for (size_t i = 0; i < LIGHT_ROWS; i++) {
        if (sums[i].blocks)
            describe_leak(encoder, header, &sums[i], NULL);
    }
}

/* Suppressions can name the allocating function, which is in no stack. */
static void describe_allocators(MtEncoder *encoder, const MtProcess *process, const MtTally *leaks)
{
    const MtModel *model = process->model;
    for (uint32_t i = 0; i < leaks->rows.count; i++) {
        uint32_t site = leaks->rows.items[i].site;
        if (site >= process->sites.all.count ||
            mt_process_site_is_light(process, site, encoder->light_bytes))
            continue;
        uint32_t node = process->sites.all.items[site].node;
        if (node >= model->allocators.count || !model->allocators.items[node])
            continue;
        MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_ALLOCATOR);
        mt_record_number(writer, MT_ALLOCATOR_FIELD_PROCESS, process->serial);
        mt_record_number(writer, MT_ALLOCATOR_FIELD_SITE, site);
        mt_record_number(writer, MT_ALLOCATOR_FIELD_FUNCTION, model->allocators.items[node]);
        mt_record_end(writer);
    }
}

static void describe_scan(MtEncoder *encoder, const MtProcess *process, const MtScanResult *scan)
{
    describe_leaks(encoder, process, scan);
    describe_allocators(encoder, process, &scan->leaks);
    uint64_t unplaced_bytes = mt_describe_holders(encoder, process->serial, scan);
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_SCAN);
    mt_record_number(writer, MT_SCAN_PROCESS, process->serial);
    mt_record_number(writer, MT_SCAN_ID, scan->id);
    mt_record_number(writer, MT_SCAN_TICK, scan->tick);
    mt_record_number(writer, MT_SCAN_CAUSE, scan->cause);
    mt_record_string(writer, MT_SCAN_REFUSAL, scan->refusal);
    mt_record_number(writer, MT_SCAN_PAUSE_US, scan->pause_us);
    mt_record_number(writer, MT_SCAN_BLOCKS, scan->blocks);
    mt_record_number(writer, MT_SCAN_ROOT_BYTES, scan->root_bytes);
    mt_record_number(writer, MT_SCAN_FLAGS, scan->flags);
    mt_record_number(writer, MT_SCAN_HOLDERS_FLAGS, scan->holders.flags);
    mt_record_number(writer, MT_SCAN_HOLDERS_TICK, scan->holders.tick);
    mt_record_number(writer, MT_SCAN_UNPLACED_BYTES, unplaced_bytes);
    if (*scan->shortfall)
        mt_record_string(writer, MT_SCAN_SHORTFALL, scan->shortfall);
    mt_record_end(writer);
}

static void describe_residency(MtEncoder *encoder, uint32_t serial, const MtResidency *residency)
{
    const uint64_t header[] = { serial, residency->id, residency->cell_bytes };
    uint64_t previous = 0;
    for (uint32_t i = 0; i < residency->cells.count; i++) {
        const MtHeapCell *cell = &residency->cells.items[i];
        if (start_row(encoder, MT_CHUNK_HEAP_MAP, header, COUNT(header)))
            previous = 0;
        mt_writer_varint(&encoder->writer, cell->number - previous);
        mt_writer_varint(&encoder->writer, cell->live_bytes);
        previous = cell->number;
    }
    mt_describe_pins(encoder, serial, residency);
    MtWriter *writer = mt_encoder_record(encoder, MT_RECORD_RESIDENCY);
    mt_record_number(writer, MT_RESIDENCY_PROCESS, serial);
    mt_record_number(writer, MT_RESIDENCY_ID, residency->id);
    mt_record_number(writer, MT_RESIDENCY_TICK, residency->tick);
    mt_record_number(writer, MT_RESIDENCY_RSS_BYTES, residency->rss_bytes);
    mt_record_number(writer, MT_RESIDENCY_HEAP_BYTES, residency->heap_bytes);
    for (unsigned i = 0; residency->has_parts && i < MT_RESIDENCY_PARTS; i++)
        mt_record_number(writer, MT_RESIDENCY_BLOCKS + i, residency->parts[i]);
    mt_record_end(writer);
}

void mt_describe_scans(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    const MtScans *scans = &process->scans;
    if (scans->finished.id && scans->finished.epoch >= since)
        describe_scan(encoder, process, &scans->finished);
    if (scans->refused.id && scans->refused.epoch >= since)
        describe_scan(encoder, process, &scans->refused);
}

void mt_describe_findings(MtEncoder *encoder, const MtProcess *process, uint32_t since)
{
    const MtScans *scans = &process->scans;
    mt_describe_growth(encoder, process, since);
    mt_describe_marks(encoder, &process->marks, process->serial, since);
    if (process->generations.epoch && process->generations.epoch >= since)
        describe_generations(encoder, process);
    mt_describe_scans(encoder, process, since);
    if (scans->residency.id && scans->residency.epoch >= since)
        describe_residency(encoder, process->serial, &scans->residency);
}
