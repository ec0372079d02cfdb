#include "collector/base/elf-headers.h"

#include <string.h>

bool mt_elf_headers_read(MtElfReader *read, void *context, MtElfHeaders *out)
{
    union {
        Elf32_Ehdr narrow;
        Elf64_Ehdr wide;
    } elf;
    if (!read(context, &elf, sizeof elf, 0) || memcmp(elf.wide.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    bool is_wide = elf.wide.e_ident[EI_CLASS] == ELFCLASS64;
    uint64_t offset = is_wide ? elf.wide.e_phoff : elf.narrow.e_phoff;
    out->count = is_wide ? elf.wide.e_phnum : elf.narrow.e_phnum;
    size_t size = out->count * (is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
    out->end_offset = offset + size;
    if (out->count > MT_MAX_ELF_HEADERS || !read(context, out->headers, size, offset))
        return false;

    /* Widened in place, from the last. */
    for (unsigned i = is_wide ? 0 : out->count; i-- > 0;) {
        Elf32_Phdr narrow;
        memcpy(&narrow, (const char *)out->headers + i * sizeof narrow, sizeof narrow);
        out->headers[i] = (Elf64_Phdr){
            .p_type = narrow.p_type,
            .p_flags = narrow.p_flags,
            .p_offset = narrow.p_offset,
            .p_vaddr = narrow.p_vaddr,
            .p_filesz = narrow.p_filesz,
            .p_memsz = narrow.p_memsz,
            .p_align = narrow.p_align,
        };
    }
    return true;
}
