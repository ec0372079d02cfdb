/* Turns addresses from a capture into functions, files and lines, from ELF files on the desktop.
 * A file is used only if it is verifiably the module that ran: no name is better than a wrong one.
 * Every function may be called from any thread. */
#pragma once

#include "viewer/symbols/activity.h"
#include "viewer/symbols/code.h"
#include "viewer/symbols/module-info.h"
#include "viewer/symbols/paths.h"
#include "viewer/symbols/status.h"

/* The strings are valid UTF-8, and live as long as the symbolizer. */
typedef struct {
    const char *function; /* Demangled; NULL if unknown. */
    const char *file;     /* NULL if unknown. */
    guint line;           /* 0 if unknown. */
    gboolean inlined;     /* Into the next location. */
    guint64 start;        /* Of a function with no name, where that can be told; otherwise 0. */
} MvLocation;

typedef struct MvSymbolizer MvSymbolizer;
typedef struct MvModuleSymbols MvModuleSymbols;

/* Both copy `paths`. New ones apply to the modules that are loaded later. */
MvSymbolizer *mv_symbolizer_new(const MvSymbolPaths *paths);
void mv_symbolizer_set_paths(MvSymbolizer *self, const MvSymbolPaths *paths);
void mv_symbolizer_free(MvSymbolizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSymbolizer, mv_symbolizer_free)

MvActivity *mv_symbolizer_activity(MvSymbolizer *self);

/* Copies `module` and looks for its files. Never fails; the symbolizer owns the result. */
MvModuleSymbols *mv_symbolizer_load(MvSymbolizer *self, const MvModuleInfo *module);

/* See mv_source_find(). */
char *mv_symbolizer_find_source(MvSymbolizer *self, const MvModuleInfo *module, const char *file);

/* Whether to load the module again might give more: the paths or the cache have changed. */
gboolean mv_module_symbols_is_outdated(MvModuleSymbols *self);

/* A translated line for the user if no file was found, or one was turned down or is damaged, and
 * NULL otherwise. It quotes paths from the capture, so escape it for wherever it is shown. */
const char *mv_module_symbols_warning(MvModuleSymbols *self);
MvSymbolLevel mv_module_symbols_level(MvModuleSymbols *self);
const char *mv_module_symbols_file(MvModuleSymbols *self);          /* The best one; may be NULL. */
const GPtrArray *mv_module_symbols_attempts(MvModuleSymbols *self); /* MvAttempt */

/* Turns an address in the kernel's module into one in its file. `is_relative` says that it counts
 * from _stext. Returns FALSE if that cannot be done. */
gboolean mv_module_symbols_place_in_kernel(MvModuleSymbols *self, gboolean is_relative,
                                           guint64 *address);

/* Appends to `out` at least one MvLocation, innermost first. `address` is an ELF virtual address
 * with its Thumb or MIPS16 bit. For a return address, the locations are those of the call. An
 * address in data gets its variable and member, or its vtable, in place of a function. */
void mv_module_symbols_resolve(MvModuleSymbols *self, guint64 address, gboolean is_return_address,
                               GArray *out);

/* The function that holds the instruction at `address`. It may search for another file. */
gboolean mv_module_symbols_find_code(MvModuleSymbols *self, guint64 address, MvCode *out);
