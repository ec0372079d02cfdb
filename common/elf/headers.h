/* Parses the parts of an ELF file that a loader sees: its header, program headers and notes.
 *
 * It reads 32- and 64-bit files in either byte order, and returns all of them in the 64-bit form.
 * It does no I/O and allocates nothing, so the shim can use it. */
#pragma once

#include "common/cursor.h"

#include <elf.h>

/* An old or small elf.h may lack it. */
#ifndef PT_ARM_EXIDX
#define PT_ARM_EXIDX (PT_LOPROC + 1)
#endif

#define MT_ELF_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* A table of program headers, as it stands in the file. */
typedef struct {
    const void *entries; /* Borrowed. */
    uint16_t count;
    bool is_64;
    bool big_endian;
} MtElfTable;

typedef struct {
    MtElfTable table;
    uint64_t table_offset;
    uint64_t entry;
    uint32_t flags;
    uint16_t machine;
} MtElfFile;

static inline size_t mt_elf_table_bytes(const MtElfTable *table)
{
    return table->count * (table->is_64 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
}

/* Parses the first bytes of a file. Returns false if they are not an ELF header. If the program
 * headers are not all within `start`, `table.entries` is NULL and the caller must fetch them. */
bool mt_elf_parse(MtCursor start, MtElfFile *out);

/* Reads an unsigned number of up to 8 bytes, at any alignment. */
uint64_t mt_elf_number(const void *bytes, unsigned size, bool big_endian);

/* `index` must be below the table's count. */
void mt_elf_segment_at(const MtElfTable *table, unsigned index, Elf64_Phdr *out);

/* Finds the next segment of a type, or returns false:
 *
 *     for (unsigned next = 0; mt_elf_next_segment(table, PT_LOAD, &next, &load);) */
bool mt_elf_next_segment(const MtElfTable *table, uint32_t type, unsigned *next, Elf64_Phdr *out);

/* Finds the GNU build id among notes in our byte order. The result is empty if there is none.
 * `alignment` is the p_align of the notes' segment. */
MtCursor mt_elf_build_id(MtCursor notes, size_t alignment);
