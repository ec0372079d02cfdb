/* A module as the device saw it. It comes from a capture, so none of it is trusted. */
#pragma once

#include <glib.h>

/* The paths of modules that have no file on the device. */
#define MV_KERNEL_MODULE "[kernel]"
#define MV_PROFILER_MODULE "[profiler]"

typedef struct {
    guint64 address; /* p_vaddr */
    guint64 offset;
    guint64 file_bytes;
    guint32 flags;
} MvModuleSegment;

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

/* The copy's strings are never NULL. */
MvModuleInfo *mv_module_info_copy(const MvModuleInfo *self);
/* Frees a result of mv_module_info_copy(). */
void mv_module_info_free(MvModuleInfo *self);

/* Hexadecimal digits that are the same for every module of one file, or NULL if the module has
 * neither a build id nor a fingerprint. */
char *mv_module_info_dup_key(const MvModuleInfo *self);
