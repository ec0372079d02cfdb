/* The user's cache of what was fetched or unpacked. Other processes may use it at the same time. */
#pragma once

#include "viewer/symbols/module-info.h"

#define MV_CACHE_MODULES "modules"
#define MV_CACHE_PACKAGES "packages"
#define MV_CACHE_SNAPSHOTS "snapshots"

char *mv_cache_path(const char *section, const char *name);

/* NULL if the module cannot be verified, and so is never kept. */
char *mv_cache_module_path(const MvModuleInfo *module);

/* Creates the section, and removes its least used entries while it is too large. */
gboolean mv_cache_make_room(const char *section, GError **error);
void mv_cache_mark_used(const char *path);
/* A folder goes with all that is in it. */
void mv_cache_remove(const char *path);

/* Why the entry at `path` could not be had. NULL means no note. */
void mv_cache_set_note(const char *path, const char *note);
char *mv_cache_dup_note(const char *path);
