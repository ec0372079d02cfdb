/* The ELF files in a folder or package. It is scanned at the first look-up, from any thread. */
#pragma once

#include "viewer/symbols/activity.h"

typedef enum {
    MV_INDEX_BUILD_ID, /* In hexadecimal. */
    MV_INDEX_LAYOUT,   /* From mv_identity_module_layout(). */
    MV_INDEX_NAME,
    MV_INDEX_KINDS,
} MvIndexKind;

typedef struct MvDirIndex MvDirIndex;

/* `path` may also be one ELF file. Borrows `activity`. */
MvDirIndex *mv_dir_index_new(const char *path, gboolean is_recursive, MvActivity *activity);
void mv_dir_index_free(MvDirIndex *self);

const char *mv_dir_index_path(const MvDirIndex *self);

/* Returns an array to free, of paths that the index owns. A debug package in the folder is unpacked
 * when one of its build ids is asked for. */
GPtrArray *mv_dir_index_find(MvDirIndex *self, MvIndexKind kind, const char *key);

/* Appends an MvAttempt for each package that could not be unpacked. */
void mv_dir_index_add_problems(MvDirIndex *self, GPtrArray *attempts);
