/* Fetches the program headers of an ELF file that is not in our memory: one on a disk, or one that
 * is loaded in another process. */
#pragma once

#include "common/elf/headers.h"

enum { MT_MAX_ELF_HEADERS = 64 };

typedef struct {
    uint64_t end_offset; /* Where they end in the file. */
    unsigned count;
    Elf64_Phdr headers[MT_MAX_ELF_HEADERS];
} MtElfHeaders;

/* Reads exactly `size` bytes, or fails. */
typedef bool MtElfReader(void *context, void *out, size_t size, uint64_t offset);

/* Returns false if it is not an ELF file, cannot be read, or has too many headers. */
bool mt_elf_headers_read(MtElfReader *read, void *context, MtElfHeaders *out);

/* The result borrows from `elf`. */
static inline MtElfTable mt_elf_headers_table(const MtElfHeaders *elf)
{
    return (MtElfTable){ elf->headers, (uint16_t)elf->count, true, MT_ELF_HOST_IS_BIG_ENDIAN };
}
