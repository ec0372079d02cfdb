/* The function symbols of all of a module's files. Use each table from one thread at a time. */
#pragma once

#include "viewer/symbols/elf-file.h"
#include "viewer/symbols/status.h"

typedef struct {
    const char *name; /* As in the file: mangled, and perhaps with a version or a clone's suffix. */
    guint64 start;
    guint64 bytes;       /* 0 if unknown. */
    gboolean is_compact; /* Thumb, MIPS16 or microMIPS. */
    gboolean is_public;
    gboolean is_obsolete; /* Not the default version of its name. */
} MvSymbol;

typedef struct MvSymbolTable MvSymbolTable;

MvSymbolTable *mv_symbol_table_new(void);
void mv_symbol_table_free(MvSymbolTable *self);

/* Borrows `file`. Returns FALSE if some of its symbols are damaged; the others are added. */
gboolean mv_symbol_table_add(MvSymbolTable *self, const MvElfFile *file);

/* MV_SYMBOLS_FUNCTIONS if it has the static ones too. */
MvSymbolLevel mv_symbol_table_level(const MvSymbolTable *self);

/* Returns the best-known name of the function that holds `address`, or NULL. */
const MvSymbol *mv_symbol_table_find(MvSymbolTable *self, guint64 address);

/* The same for a variable or a vtable. */
const MvSymbol *mv_symbol_table_find_object(MvSymbolTable *self, guint64 address);

/* The function that starts last at or before `address`, wherever it ends; or NULL. */
const MvSymbol *mv_symbol_table_find_before(MvSymbolTable *self, guint64 address);

/* Whether a function starts at `first`, at `last` or between them. */
gboolean mv_symbol_table_has_start_in(MvSymbolTable *self, guint64 first, guint64 last);

/* The value of any kind of symbol in the file's full table, or 0. */
guint64 mv_symbol_find_address(const MvElfFile *file, const char *name);
