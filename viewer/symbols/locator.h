/* Finds a module's files. Any thread may call these. */
#pragma once

#include "viewer/symbols/activity.h"
#include "viewer/symbols/elf-file.h"
#include "viewer/symbols/module-info.h"
#include "viewer/symbols/paths.h"
#include "viewer/symbols/status.h"

typedef struct {
    GPtrArray *files;      /* MvElfFile: every match, in the order found. */
    MvElfFile *code;       /* The first of `files` that has machine code, or NULL. */
    MvElfFile *debug;      /* The one that has DWARF, or NULL. */
    MvElfFile *supplement; /* What dwz moved out of `debug`, or NULL. */
    GPtrArray *attempts;   /* MvAttempt, in order. */
} MvModuleFiles;

/* What ends a search. */
typedef enum {
    MV_SEARCH_DWARF,
    MV_SEARCH_CODE,
    MV_SEARCH_LOCAL_CODE, /* Leaves out debuginfod. */
} MvSearchGoal;

typedef struct MvLocator MvLocator;

/* Copies `paths`, and borrows `activity`. */
MvLocator *mv_locator_new(const MvSymbolPaths *paths, MvActivity *activity);
void mv_locator_free(MvLocator *self);

const MvSymbolPaths *mv_locator_paths(const MvLocator *self);

/* Never returns NULL. */
MvModuleFiles *mv_locator_find(MvLocator *self, const MvModuleInfo *module, MvSearchGoal goal);
void mv_module_files_free(MvModuleFiles *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvModuleFiles, mv_module_files_free)
