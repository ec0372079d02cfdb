/* The program headers of a 32- or 64-bit ELF file in our byte order, from a file or from memory. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

enum { MT_MAX_ELF_HEADERS = 64 };

typedef struct {
    uint64_t end_offset; /* Where they end in the file. */
    unsigned count;
    Elf64_Phdr headers[MT_MAX_ELF_HEADERS];
} MtElfHeaders;

/* Reads exactly `size` bytes, or fails. */
typedef bool MtElfReader(void *context, void *out, size_t size, uint64_t offset);

bool mt_elf_headers_read(MtElfReader *read, void *context, MtElfHeaders *out);
