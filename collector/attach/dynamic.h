/* Parses the dynamic section of an ELF file of our own ABI, as it lies in memory: its symbols and
 * its relocations. Every byte comes through a callback, and none is trusted. */
#pragma once

#include "collector/base/elf-headers.h"

#include <link.h>

enum { MT_MAX_SYMBOL_NAME_BYTES = 64 };

typedef struct {
    uintptr_t address;
    size_t bytes;
    bool has_addends;
} MtRelocationTable;

/* An address is 0 if the file has no such thing. */
typedef struct {
    MtElfReader *read;
    void *context;
    uintptr_t bias;
    uintptr_t symbols;
    uintptr_t names;
    uintptr_t hash;
    uintptr_t gnu_hash;
    uintptr_t versions;
    MtRelocationTable tables[3];
    MtRelocationTable packed; /* DT_RELR */
    uintptr_t destructors;    /* DT_FINI_ARRAY, if it is not empty. */
    uintptr_t finish_entry;   /* The word that holds DT_FINI's value. */
    uintptr_t got;            /* The rest is for MIPS, whose GOT has no relocations. */
    uintptr_t local_slots;
    uintptr_t first_got_symbol;
    uintptr_t symbol_count;
} MtDynamic;

/* The types that stand for a packed relocation or a slot of that GOT. */
enum { MT_RELOCATION_ADD_BIAS = 0x10000, MT_RELOCATION_GOT_SYMBOL };

typedef struct {
    uintptr_t place;
    uint32_t type;
    uint32_t symbol;
    bool has_addend; /* Otherwise it is in the place. */
    uintptr_t addend;
} MtRelocation;

/* Returns false to stop. */
typedef bool MtRelocationVisitor(void *context, const MtRelocation *relocation);

/* `address` is that of the section. Returns false if it cannot be read to its end. */
bool mt_dynamic_open(MtElfReader *read, void *context, uintptr_t bias, uintptr_t address,
                     MtDynamic *out);

/* Returns the index of the definition that a program is linked with today, or 0. */
uint32_t mt_dynamic_find(const MtDynamic *file, const char *name, ElfW(Sym) * out);

/* The same for the definitions of every version in turn. `after` is the last result, or 0. */
uint32_t mt_dynamic_find_version(const MtDynamic *file, const char *name, uint32_t after,
                                 ElfW(Sym) * out);

uint32_t mt_dynamic_count_symbols(const MtDynamic *file);

/* Fails for a name that does not fit. */
bool mt_dynamic_symbol(const MtDynamic *file, uint32_t index, ElfW(Sym) * out,
                       char name[MT_MAX_SYMBOL_NAME_BYTES]);

/* Returns false if a table cannot be read, or the visitor has stopped. */
bool mt_dynamic_visit_relocations(const MtDynamic *file, MtRelocationVisitor *visit, void *context);
