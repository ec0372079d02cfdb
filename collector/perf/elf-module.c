#include "collector/perf/elf-module.h"

#include "collector/model/fingerprint.h"
#include "collector/model/modules.h"
#include "collector/perf/state.h"
#include "collector/perf/support.h"
#include "common/arch/arch.h"
#include "common/maps.h"
#include "common/perf-format.h"
#include "common/record.h"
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
    Elf32_Ehdr elf;
    memcpy(&elf, file.next, sizeof elf);
    static const MtArchElfAbi abis[] = { MT_ARCH_ELF_ABIS };
    for (const MtArchElfAbi *abi = abis; abi < &abis[MT_COUNT(abis)]; abi++) {
        if (abi->machine == elf.e_machine && abi->is_64 == (elf.e_ident[EI_CLASS] == ELFCLASS64) &&
            abi->big_endian == (elf.e_ident[EI_DATA] == ELFDATA2MSB) &&
            (elf.e_flags & abi->flags) == abi->flags)
            return abi->name;
    }
    return "";
}

MtCursor mt_elf_build_id(MtCursor notes, size_t alignment)
{
    while (mt_cursor_left(&notes) >= sizeof(Elf32_Nhdr)) {
        const uint8_t *start = notes.next;
        Elf32_Nhdr note;
        memcpy(&note, mt_cursor_take(&notes, sizeof note).next, sizeof note);
        MtCursor name = mt_cursor_take(&notes, note.n_namesz);
        mt_cursor_take(&notes, (size_t)(start - notes.next) & (alignment - 1));
        MtCursor value = mt_cursor_take(&notes, note.n_descsz);
        if (!notes.failed && note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 &&
            memcmp(name.next, "GNU", 4) == 0 && note.n_descsz <= MT_MAX_BUILD_ID_BYTES)
            return value;
        mt_cursor_take(&notes, (size_t)(start - notes.next) & (alignment - 1));
    }
    return (MtCursor){ 0 };
}

/* In the form in which the shim describes a module. */
static uint16_t intern(MtPerf *perf, const char *path, MtCursor id, const MtWriter *segments,
                       const char *arch)
{
    uint8_t buffer[MT_MAX_BLOB_BYTES];
    MtWriter writer = mt_writer(buffer, sizeof buffer);
    mt_record_begin(&writer, MT_RECORD_MODULE);
    mt_record_bytes(&writer, MT_MODULE_PATH, path, strnlen(path, MT_PATH_BYTES - 1));
    mt_record_bytes(&writer, MT_MODULE_BUILD_ID, id.next, mt_cursor_left(&id));
    mt_record_bytes(&writer, MT_MODULE_SEGMENTS, segments->data, segments->size);
    mt_record_end(&writer);
    return mt_modules_intern(&perf->model->modules, mt_cursor(buffer, writer.size), arch);
}

uint16_t mt_elf_module(MtPerf *perf, const char *path, MtCursor file, const MtElfHeaders *elf)
{
    uint8_t buffer[MT_MAX_LOAD_SEGMENTS * 4 * MT_MAX_VARINT_BYTES];
    MtWriter segments = mt_writer(buffer, sizeof buffer);
    MtCursor id = { 0 };
    unsigned load_count = 0;
    for (const Elf64_Phdr *header = elf->headers; header < &elf->headers[elf->count]; header++) {
        if (header->p_type == PT_NOTE && !mt_cursor_left(&id))
            id = mt_elf_build_id(part_of(file, header->p_offset, header->p_filesz),
                                 header->p_align == 8 ? 8 : 4);
        if (header->p_type != PT_LOAD || ++load_count > MT_MAX_LOAD_SEGMENTS)
            continue;
        mt_writer_varint(&segments, header->p_vaddr);
        mt_writer_varint(&segments, header->p_offset);
        mt_writer_varint(&segments, header->p_filesz);
        mt_writer_varint(&segments, header->p_flags);
    }
    return intern(perf, path, id, &segments, mt_elf_arch_name(file));
}

uint16_t mt_elf_module_without_file(MtPerf *perf, const char *path, MtCursor build_id)
{
    return intern(perf, path, build_id, &(MtWriter){ 0 }, "");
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
