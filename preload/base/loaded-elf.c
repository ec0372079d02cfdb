#include "preload/base/loaded-elf.h"

#include "common/arch/arch.h"

/* Returns the start of the segment that holds these bytes and has all of `flags`, or 0. */
static uintptr_t load_holding(const MtLoadedElf *elf, uintptr_t address, size_t size,
                              unsigned flags)
{
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&elf->table, PT_LOAD, &next, &load);) {
        uintptr_t start = elf->bias + (uintptr_t)load.p_vaddr;
        size_t offset = address - start, load_bytes = (size_t)load.p_filesz;
        if ((load.p_flags & flags) == flags && offset < load_bytes && size <= load_bytes - offset)
            return start;
    }
    return 0;
}

bool mt_loaded_elf_has_code_at(const MtLoadedElf *elf, uintptr_t address)
{
    return load_holding(elf, address, 1, PF_R | PF_X);
}

bool mt_loaded_elf_from_mapping(const MtMapping *mapping, uintptr_t address, MtLoadedElf *out)
{
    uintptr_t start = (uintptr_t)mapping->header_start;
    size_t size = (size_t)(mapping->header_end - mapping->header_start);
    MtElfFile file;
    if (!mt_elf_parse(mt_cursor((const void *)start, size), &file) || !file.table.entries ||
        file.table.is_64 != (sizeof(void *) == 8) ||
        file.table.big_endian != MT_ELF_HOST_IS_BIG_ENDIAN)
        return false;
    out->table = file.table;

    /* The mapping of the file's first bytes is usually the first segment's. With some linkers it
     * is that of a later segment, which shares the first page of the file. */
    Elf64_Phdr load;
    for (unsigned next = 0; mt_elf_next_segment(&out->table, PT_LOAD, &next, &load);) {
        out->bias = start + (uintptr_t)(load.p_offset - load.p_vaddr);
        if (load.p_offset < size && load_holding(out, address, 1, PF_R | PF_X) >= start)
            return true;
    }
    return false;
}

uintptr_t mt_loaded_elf_segment(const MtLoadedElf *elf, unsigned type)
{
    Elf64_Phdr segment;
    unsigned next = 0;
    return mt_elf_next_segment(&elf->table, type, &next, &segment)
               ? elf->bias + (uintptr_t)segment.p_vaddr
               : 0;
}

void mt_loaded_elf_describe(const MtLoadedElf *elf, MtModule *out)
{
    *out = (MtModule){ .eh_frame_hdr = mt_loaded_elf_segment(elf, PT_GNU_EH_FRAME) };
    Elf64_Phdr segment;
    for (unsigned next = 0; mt_elf_next_segment(&elf->table, PT_LOAD, &next, &segment);) {
        if (!(segment.p_flags & PF_R) || out->segment_count == MT_MAX_SEGMENTS)
            continue;
        uintptr_t start = elf->bias + (uintptr_t)segment.p_vaddr;
        size_t size = (size_t)segment.p_filesz;
        out->segments[out->segment_count++] =
            (MtSegment){ { start, size, (const uint8_t *)start }, segment.p_flags & PF_X };
        const ElfW(Ehdr) *header = (const void *)start;
        if (segment.p_offset == 0 && size >= sizeof *header) {
            out->entry = header->e_entry ? elf->bias + header->e_entry : 0;
            out->elf_flags = header->e_flags;
        }
    }
    unsigned next = 0;
    if (MT_ARCH_HAS_EXIDX && mt_elf_next_segment(&elf->table, PT_ARM_EXIDX, &next, &segment)) {
        out->exidx = elf->bias + (uintptr_t)segment.p_vaddr;
        out->exidx_bytes = (size_t)segment.p_memsz;
    }
}

MtCursor mt_loaded_elf_build_id(const MtLoadedElf *elf)
{
    MtCursor id = { 0 };
    Elf64_Phdr notes;
    for (unsigned next = 0;
         !mt_cursor_left(&id) && mt_elf_next_segment(&elf->table, PT_NOTE, &next, &notes);) {
        uintptr_t start = elf->bias + (uintptr_t)notes.p_vaddr;
        size_t size = (size_t)notes.p_filesz;
        if (load_holding(elf, start, size, PF_R))
            id = mt_elf_build_id(mt_cursor((const void *)start, size), (size_t)notes.p_align);
    }
    return id;
}
