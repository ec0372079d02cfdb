/* Finds a module's files. Sources only offer paths; each is opened and verified in one place. */
#pragma once

#include "viewer/symbols/elf-file.h"
#include "viewer/symbols/symbolizer.h"

typedef struct {
    char *path;
    char *reason;          /* A translated predicate to follow the path. */
    gboolean is_unrelated; /* The desktop's own file, or one for another architecture. */
} MvRejection;

typedef struct {
    GPtrArray *files;      /* MvElfFile: every match, in the order found. */
    MvElfFile *debug;      /* The one of `files` that has DWARF, or NULL. */
    MvElfFile *supplement; /* What dwz moved out of `debug`, or NULL. */
    GArray *rejections;    /* MvRejection: files that exist and were turned down. */
} MvModuleFiles;

typedef struct MvLocator MvLocator;

MvLocator *mv_locator_new(const MvSymbolPaths *paths);
void mv_locator_free(MvLocator *self);

/* May be called from any thread. Never returns NULL. */
MvModuleFiles *mv_locator_find(MvLocator *self, const MvModuleInfo *module);
void mv_module_files_free(MvModuleFiles *self);
