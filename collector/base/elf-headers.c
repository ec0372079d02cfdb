#include "collector/base/elf-headers.h"

bool mt_elf_headers_read(MtElfReader *read, void *context, MtElfHeaders *out)
{
    uint8_t start[sizeof(Elf64_Ehdr)];
    MtElfFile file;
    if (!read(context, start, sizeof start, 0) ||
        !mt_elf_parse(mt_cursor(start, sizeof start), &file))
        return false;
    size_t size = mt_elf_table_bytes(&file.table);
    out->count = file.table.count;
    out->end_offset = file.table_offset + size;
    if (out->count > MT_MAX_ELF_HEADERS || !read(context, out->headers, size, file.table_offset))
        return false;

    /* They are converted in place. A 32-bit entry grows, so the last one goes first. */
    file.table.entries = out->headers;
    for (unsigned i = out->count; i-- > 0;) {
        Elf64_Phdr header;
        mt_elf_segment_at(&file.table, i, &header);
        out->headers[i] = header;
    }
    return true;
}
