#include "collector/encode/describe-holders.h"

#include "collector/encode/light-sites.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    MtEncoder *encoder;
    MtChunkKind kind;
    uint32_t serial;
    uint32_t id;
} Table;

static void write_row(const Table *table, MtHolderRow type, const uint64_t *numbers, size_t count,
                      const MtPreview *preview)
{
    uint8_t bytes[MT_MAX_ROW_BYTES];
    MtWriter row = mt_writer(bytes, sizeof bytes);
    for (size_t i = 0; i < count; i++)
        mt_writer_varint(&row, numbers[i]);
    if (preview)
        mt_writer_bytes(&row, preview->bytes, preview->size);
    MtWriter *writer = mt_encoder_room(table->encoder, table->kind, 2 * sizeof bytes);
    if (!writer->size) {
        mt_writer_varint(writer, table->serial);
        mt_writer_varint(writer, table->id);
    }
    mt_writer_varint(writer, type);
    mt_writer_varint(writer, row.size);
    mt_writer_bytes(writer, bytes, row.size);
}

static uint32_t id_of(const Table *table, uint64_t site)
{
    return mt_light_sites_id(table->encoder->light_sites, (uint32_t)site);
}

static void write_step(const Table *table, uint32_t number, const MtHolderStep *step)
{
    bool is_passed = step->link == MT_LINK_PASSED;
    const uint64_t numbers[] = {
        number,
        step->parent,
        step->link,
        is_passed ? 0 : id_of(table, step->site),
        is_passed ? 0 : step->blocks,
        is_passed ? 0 : step->bytes,
        step->link == MT_LINK_MAPPING ? id_of(table, step->place) : step->place,
        step->span,
        step->module,
    };
    write_row(table, MT_ROW_STEP, numbers, COUNT(numbers), NULL);
}

static void write_sums(const Table *table, const MtTally *sums, uint64_t least_bytes)
{
    for (uint32_t i = 0; i < sums->rows.count; i++) {
        const MtTallyRow *row = &sums->rows.items[i];
        bool has_two_sites = mt_holder_row_has_two_sites(row->kind);
        const uint64_t numbers[] = { id_of(table, row->site),
                                     has_two_sites ? id_of(table, row->detail) : row->detail,
                                     row->blocks, row->bytes };
        /* These rows are about single sites, and cannot be added up as the light ones are. */
        if (row->bytes >= least_bytes && numbers[0] == row->site && numbers[1] == row->detail)
            write_row(table, row->kind, numbers, COUNT(numbers), NULL);
    }
}

uint64_t mt_describe_holders(MtEncoder *encoder, uint32_t serial, const MtScanResult *scan)
{
    const Table table = { encoder, MT_CHUNK_HOLDERS, serial, scan->id };
    const MtHolders *holders = &scan->holders;
    uint64_t least_bytes = mt_holders_least_bytes(encoder->light_bytes);
    uint64_t unplaced_bytes = holders->unplaced_bytes;
    for (uint32_t i = 0; i < holders->steps.count; i++) {
        const MtHolderStep *step = &holders->steps.items[i];
        if (step->total_bytes >= least_bytes)
            write_step(&table, i + 1, step);
        else if (step->link != MT_LINK_PASSED)
            unplaced_bytes += step->bytes;
    }
    write_sums(&table, &holders->sums, least_bytes);
    write_sums(&table, &scan->cycles, 0);
    for (uint32_t i = 0; i < holders->examples.count; i++) {
        const MtHolderExample *example = &holders->examples.items[i];
        const uint64_t numbers[] = { example->site, example->module, example->vtable,
                                     example->preview.size };
        if (id_of(&table, example->site) == example->site)
            write_row(&table, MT_ROW_EXAMPLE, numbers, COUNT(numbers), &example->preview);
    }
    return unplaced_bytes;
}

void mt_describe_pins(MtEncoder *encoder, uint32_t serial, const MtResidency *residency)
{
    write_sums(&(Table){ encoder, MT_CHUNK_PINS, serial, residency->id }, &residency->pins, 0);
}
