/* Where to look for symbols and sources, as the user has given it. */
#pragma once

#include <glib.h>

/* Each may be NULL, and the lists end with NULL. */
typedef struct {
    const char *sysroot;
    const char *const *debug_dirs;  /* Folders, packages or ELF files. */
    const char *const *source_maps; /* "OLD=NEW" */
    const char *vmlinux;
    const char *capture_folder;
    gboolean forbids_fetching; /* Of modules from the device. */
} MvSymbolPaths;

/* The copy's lists are never NULL. */
MvSymbolPaths *mv_symbol_paths_copy(const MvSymbolPaths *self);
/* Frees a result of mv_symbol_paths_copy(). */
void mv_symbol_paths_free(MvSymbolPaths *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvSymbolPaths, mv_symbol_paths_free)
