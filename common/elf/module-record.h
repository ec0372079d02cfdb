/* Describes a module in the stream's format. The shim and the collector both do it here, so that a
 * file gets the same id whether an allocation or a CPU sample finds it first. */
#pragma once

#include "common/elf/headers.h"
#include "common/writer.h"

enum {
    MT_MAX_LOAD_SEGMENTS = 16, /* Any more are left out. */
    MT_MAX_SEGMENTS_FIELD_BYTES = MT_MAX_LOAD_SEGMENTS * 4 * MT_MAX_VARINT_BYTES,
};

/* Writes the value of the record's MT_MODULE_SEGMENTS field, and returns its size. */
size_t mt_elf_write_segments(const MtElfTable *table, uint8_t out[MT_MAX_SEGMENTS_FIELD_BYTES]);

/* Writes the whole record. The writer must have room for MT_MAX_BLOB_BYTES. */
void mt_elf_write_module_record(MtWriter *writer, const char *path, MtCursor build_id,
                                const MtElfTable *table);
