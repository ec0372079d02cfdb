/* Finds the exported symbols of a file that has no section headers, as the loader does. */
#pragma once

#include "viewer/symbols/elf-file.h"

/* The file owns these. */
typedef struct {
    Elf_Data *symbols;
    Elf_Data *names;
    Elf_Data *versions; /* May be NULL. */
} MvSymbolData;

/* Returns FALSE if the tables are damaged. A static program has none, and `out` stays empty. */
gboolean mv_dynamic_find_symbols(const MvElfFile *file, MvSymbolData *out);
