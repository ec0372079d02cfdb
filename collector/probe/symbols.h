/* Reads the symbols of an ELF file in memory: the dynamic ones, which need no section headers, and
 * the full table if there is one. The file may be damaged. Nothing here allocates. */
#pragma once

#include "common/elf/headers.h"

typedef struct {
    MtCursor entries;
    MtCursor names;
    MtCursor versions; /* Empty unless its symbols have versions. */
} MtSymbolTable;

/* It borrows the file's bytes. */
typedef struct {
    MtCursor bytes;
    MtElfFile header;
    bool is_relocated; /* Each process may have it at another address. */
    bool is_static;    /* It needs no loader and no library. */
    bool is_go;
    uint64_t init; /* DT_INIT and DT_FINI, between which linkers put the code; or 0. */
    uint64_t fini;
    MtSymbolTable dynamic;
    MtSymbolTable full;
} MtSymbolFile;

typedef struct {
    const char *name;
    uint64_t address; /* With the bit that marks Thumb, MIPS16 and microMIPS code. */
    uint64_t size;
    bool is_defined;
    bool is_function;
    bool is_indirect;    /* Its code only chooses the function that callers get. */
    bool is_old_version; /* Only programs that were linked long ago use it. */
} MtSymbol;

/* Returns false unless it is a program or a shared library. */
bool mt_symbol_file_read(MtCursor bytes, MtSymbolFile *out);

/* Goes through both tables:
 *
 *     for (size_t next = 0; mt_symbol_file_next(file, &next, &symbol);) */
bool mt_symbol_file_next(const MtSymbolFile *file, size_t *next, MtSymbol *out);

/* The file's bytes from an address to the end of its segment. Empty if there are none. */
MtCursor mt_symbol_file_at(const MtSymbolFile *file, uint64_t address);
