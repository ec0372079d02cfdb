/* libmemtrace.so, laid out and relocated here as a loader would do it in the process. */
#pragma once

#include "collector/attach/target.h"
#include "common/attachment.h"

/* Offsets are from the start of the image. */
typedef struct {
    uint8_t *image;
    size_t filled_bytes; /* The size of `image`. The rest starts as zeros. */
    size_t code_bytes;   /* The pages that are never written come first. */
    size_t total_bytes;
    MtElfHeaders elf;
    MtDynamic dynamic; /* Reads `image`, so the struct must not move. */
    uintptr_t parts;
    uintptr_t list_files;
    uint64_t hash;
} MtShimFile;

/* Leaves it relocated for address 0. A failure sets the target's problem. Close it either way. */
bool mt_shim_file_open(MtShimFile *shim, const char *path, MtTarget *target);
void mt_shim_file_close(MtShimFile *shim);

MtShimParts mt_shim_file_parts(const MtShimFile *shim);

/* Relocates it for `base`, once, and writes it to the memory that the target has there. */
bool mt_shim_file_write(MtShimFile *shim, MtTarget *target, uintptr_t base);

/* Marks the written shim as complete, so that any collector can find it. */
bool mt_shim_file_sign(const MtShimFile *shim, const MtTarget *target, uintptr_t base);

/* Returns whether a signed shim starts at `base`. Its layout may not be ours. */
bool mt_shim_is_at(const MtTarget *target, uintptr_t base, MtShimParts *out);
