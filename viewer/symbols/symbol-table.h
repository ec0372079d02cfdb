/* The function symbols of all of a module's files. Use each table from one thread at a time. */
#pragma once

#include "viewer/symbols/elf-file.h"

typedef struct {
    const char *name; /* As in the file: mangled, and perhaps with a version or a clone's suffix. */
    guint64 start;
    gboolean is_public;
    gboolean is_obsolete; /* Not the default version of its name. */
    gboolean has_size;
} MvSymbol;

typedef struct MvSymbolTable MvSymbolTable;

MvSymbolTable *mv_symbol_table_new(void);
void mv_symbol_table_free(MvSymbolTable *self);

/* Borrows `file`. Returns FALSE if some of its symbols are damaged; the others are added. */
gboolean mv_symbol_table_add(MvSymbolTable *self, const MvElfFile *file);

/* Returns the best-known name of the function that holds `address`, or NULL. */
const MvSymbol *mv_symbol_table_find(MvSymbolTable *self, guint64 address);
