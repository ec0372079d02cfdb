#include "common/elf/module-record.h"

#include "common/format.h"
#include "common/maps.h"
#include "common/record.h"

void mt_elf_write_segments(MtWriter *writer, const MtElfTable *table)
{
    Elf64_Phdr load;
    for (unsigned next = 0, count = 0;
         count < MT_MAX_LOAD_SEGMENTS && mt_elf_next_segment(table, PT_LOAD, &next, &load);
         count++) {
        const uint64_t fields[] = { load.p_vaddr, load.p_offset, load.p_filesz, load.p_flags };
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            mt_writer_varint(writer, fields[i]);
    }
}

void mt_elf_write_module_record(MtWriter *writer, const char *path, MtCursor build_id,
                                const MtElfTable *table)
{
    /* The segments are put together at the end of the buffer, to spare the program's stack. */
    writer->capacity -= MT_MAX_SEGMENTS_FIELD_BYTES;
    MtWriter segments = mt_writer(writer->data + writer->capacity, MT_MAX_SEGMENTS_FIELD_BYTES);
    mt_elf_write_segments(&segments, table);

    mt_record_begin(writer, MT_RECORD_MODULE);
    mt_record_bytes(writer, MT_MODULE_PATH, path, strnlen(path, MT_PATH_BYTES - 1));
    mt_record_bytes(writer, MT_MODULE_BUILD_ID, build_id.next, mt_cursor_left(&build_id));
    mt_record_bytes(writer, MT_MODULE_SEGMENTS, segments.data, segments.size);
    mt_record_end(writer);
    writer->capacity += MT_MAX_SEGMENTS_FIELD_BYTES;
}
