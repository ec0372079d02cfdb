/* The ELF files under some folders. They are scanned once, at the first look-up, from any thread.
 */
#pragma once

#include <glib.h>

typedef enum {
    MV_INDEX_BUILD_ID, /* In hexadecimal. */
    MV_INDEX_LAYOUT,   /* From mv_identity_module_layout(). */
    MV_INDEX_NAME,
    MV_INDEX_KINDS,
} MvIndexKind;

typedef struct MvDirIndex MvDirIndex;

/* Copies `folders`, which may be NULL. */
MvDirIndex *mv_dir_index_new(const char *const *folders);
void mv_dir_index_free(MvDirIndex *self);

/* Returns paths that the index owns, or NULL if there are none. */
const GPtrArray *mv_dir_index_find(MvDirIndex *self, MvIndexKind kind, const char *key);
