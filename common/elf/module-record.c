#include "common/elf/module-record.h"

#include "common/format.h"
#include "common/maps.h"
#include "common/record.h"

size_t mt_elf_write_segments(const MtElfTable *table, uint8_t out[MT_MAX_SEGMENTS_FIELD_BYTES])
{
    uint8_t *end = out;
    Elf64_Phdr load;
    for (unsigned next = 0, count = 0;
         count < MT_MAX_LOAD_SEGMENTS && mt_elf_next_segment(table, PT_LOAD, &next, &load);
         count++) {
        const uint64_t fields[] = { load.p_vaddr, load.p_offset, load.p_filesz, load.p_flags };
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            end = mt_varint_put(end, fields[i]);
    }
    return (size_t)(end - out);
}

void mt_elf_write_module_record(MtWriter *writer, const char *path, MtCursor build_id,
                                const MtElfTable *table)
{
    /* The segments are put together at the end of the buffer, to spare the program's stack. */
    writer->capacity -= MT_MAX_SEGMENTS_FIELD_BYTES;
    uint8_t *segments = writer->data + writer->capacity;
    size_t segments_bytes = mt_elf_write_segments(table, segments);

    mt_record_begin(writer, MT_RECORD_MODULE);
    mt_record_bytes(writer, MT_MODULE_PATH, path, strnlen(path, MT_PATH_BYTES - 1));
    mt_record_bytes(writer, MT_MODULE_BUILD_ID, build_id.next, mt_cursor_left(&build_id));
    mt_record_bytes(writer, MT_MODULE_SEGMENTS, segments, segments_bytes);
    mt_record_end(writer);
    writer->capacity += MT_MAX_SEGMENTS_FIELD_BYTES;
}
