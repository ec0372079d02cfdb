/* What a loaded file exports, read from its dynamic section without the loader. */
#pragma once

#include "preload/base/loaded-elf.h"

typedef struct {
    const MtLoadedElf *elf;
    ElfW(Sym) * entries;
    const char *names;
    const uint32_t *hash;
    const uint32_t *gnu_hash;
    const uint16_t *versions;
    uint32_t count; /* Known only on MIPS. */
} MtSymbols;

/* Borrows `elf`. A file with no dynamic section exports nothing. */
void mt_symbols_open(const MtLoadedElf *elf, MtSymbols *out);

/* Returns the function that the file defines under this name, or NULL. */
ElfW(Sym) * mt_symbols_find(const MtSymbols *symbols, const char *name);

/* The address of a function or a variable, or NULL. Of several versions, it takes the one that a
 * program is linked with today. It runs the resolver of an indirect function. */
void *mt_symbols_resolve(const MtSymbols *symbols, const char *name);

/* Makes every later lookup of the symbol, by the loader or by dlsym, give `replacement`. Returns
 * false if the kernel does not let the table be written. */
bool mt_symbols_redirect(const MtSymbols *symbols, ElfW(Sym) * symbol, const void *replacement);
