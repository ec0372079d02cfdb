/* Turns addresses from a capture into functions, files and lines, from ELF files on the desktop.
 * A file is used only if it is verifiably the module that ran: no name is better than a wrong one.
 * Every function may be called from any thread. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 address; /* p_vaddr */
    guint64 offset;
    guint64 file_bytes;
    guint32 flags;
} MvModuleSegment;

/* A module as the device saw it. It comes from a capture, so none of it is trusted. */
typedef struct {
    const char *path;
    const char *arch;
    const guint8 *build_id;
    gsize build_id_bytes;
    gboolean has_fingerprint;
    guint32 fingerprint;
    const MvModuleSegment *segments;
    gsize segment_count;
} MvModuleInfo;

typedef struct {
    const char *sysroot;           /* May be NULL. */
    const char *const *debug_dirs; /* NULL-terminated; may be NULL. */
} MvSymbolPaths;

/* The strings are valid UTF-8, and live as long as the symbolizer. */
typedef struct {
    const char *function; /* Demangled; NULL if unknown. */
    const char *file;     /* NULL if unknown. */
    guint line;           /* 0 if unknown. */
    gboolean inlined;     /* Into the next location. */
} MvLocation;

typedef struct MvSymbolizer MvSymbolizer;
typedef struct MvModuleSymbols MvModuleSymbols;

/* Copies `paths`. */
MvSymbolizer *mv_symbolizer_new(const MvSymbolPaths *paths);
void mv_symbolizer_free(MvSymbolizer *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSymbolizer, mv_symbolizer_free)

/* Copies `module` and looks for its files. Never fails; the symbolizer owns the result. */
MvModuleSymbols *mv_symbolizer_load(MvSymbolizer *self, const MvModuleInfo *module);

/* A translated line for the user if no file was found, or one was turned down or is damaged, and
 * NULL otherwise. It quotes paths from the capture, so escape it for wherever it is shown. */
const char *mv_module_symbols_warning(MvModuleSymbols *self);

/* Appends to `out` at least one MvLocation, innermost first. `address` is an ELF virtual address
 * with its Thumb or MIPS16 bit. For a return address, the locations are those of the call. */
void mv_module_symbols_resolve(MvModuleSymbols *self, guint64 address, gboolean is_return_address,
                               GArray *out);
