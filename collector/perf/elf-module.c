#include "collector/perf/elf-module.h"

#include "collector/model/modules.h"
#include "collector/perf/state.h"
#include "collector/perf/support.h"
#include "common/arch/arch.h"
#include "common/elf/module-record.h"
#include "common/perf-format.h"
#include "common/ring.h"

static MtCursor part_of(MtCursor file, uint64_t offset, uint64_t size)
{
    mt_cursor_take(&file, offset);
    return file.failed ? file : mt_cursor_take(&file, size);
}

static bool read_part(void *file, void *out, size_t size, uint64_t offset)
{
    MtCursor part = part_of(*(MtCursor *)file, offset, size);
    return !part.failed && part.next && memcpy(out, part.next, size);
}

bool mt_elf_headers_from(MtCursor file, MtElfHeaders *out)
{
    return mt_elf_headers_read(read_part, &file, out);
}

const char *mt_elf_arch_name(MtCursor file)
{
    static const MtArchElfAbi abis[] = { MT_ARCH_ELF_ABIS };
    MtElfFile elf;
    if (!mt_elf_parse(file, &elf))
        return "";
    for (const MtArchElfAbi *abi = abis; abi < &abis[MT_COUNT(abis)]; abi++) {
        if (abi->machine == elf.machine && abi->is_64 == elf.table.is_64 &&
            abi->big_endian == elf.table.big_endian && (elf.flags & abi->flags) == abi->flags)
            return abi->name;
    }
    return "";
}

static uint16_t intern(MtPerf *perf, const char *path, MtCursor id, const MtElfTable *table,
                       const char *arch)
{
    uint8_t buffer[MT_MAX_BLOB_BYTES];
    MtWriter writer = mt_writer(buffer, sizeof buffer);
    mt_elf_write_module_record(&writer, path, id, table);
    return mt_modules_intern(&perf->model->modules, mt_cursor(buffer, writer.size), arch);
}

uint16_t mt_elf_module(MtPerf *perf, const char *path, MtCursor file, const MtElfHeaders *elf)
{
    MtElfTable table = mt_elf_headers_table(elf);
    MtCursor id = { 0 };
    Elf64_Phdr notes;
    for (unsigned next = 0;
         !mt_cursor_left(&id) && mt_elf_next_segment(&table, PT_NOTE, &next, &notes);)
        id = mt_elf_build_id(part_of(file, notes.p_offset, notes.p_filesz), (size_t)notes.p_align);
    return intern(perf, path, id, &table, mt_elf_arch_name(file));
}

uint16_t mt_elf_module_without_file(MtPerf *perf, const char *path, MtCursor build_id)
{
    return intern(perf, path, build_id, &(MtElfTable){ 0 }, "");
}

void mt_elf_module_describe_symbol(MtEncoder *encoder, bool is_first, uint16_t module,
                                   uint32_t address, uint32_t size, const char *name,
                                   const char *owner)
{
    if (is_first)
        mt_encoder_flush(encoder);
    MtWriter *writer = mt_encoder_room(encoder, (MtChunkKind)MT_CHUNK_SYMBOLS, MT_MAX_RECORD_BYTES);
    if (!writer->size)
        mt_writer_varint(writer, module);
    mt_writer_varint(writer, address);
    mt_writer_varint(writer, size);
    mt_perf_write_string(writer, name);
    mt_perf_write_string(writer, owner);
}
