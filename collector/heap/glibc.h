/* What the three parts of the walk of glibc's heap share: arenas, chunks and caches. */
#pragma once

#include "collector/heap/steps.h"

/* The low bits of a chunk's size. */
enum {
    MT_GLIBC_PREVIOUS_IN_USE = 1,
    MT_GLIBC_IS_MAPPED = 2,
    MT_GLIBC_NOT_MAIN = 4,
    MT_GLIBC_FLAGS = 7,
};

typedef struct {
    MtHeapWalk *walk;
    uintptr_t arena;
    uintptr_t top; /* The arena's last chunk, which is free. */
    uintptr_t top_end;
    MT_ARRAY(uintptr_t) caches; /* Blocks that may be a thread's cache. */
} MtGlibc;

/* The address of the first chunk that can lie at or after `address`. */
static inline uintptr_t mt_glibc_align(const MtHeapWalk *walk, uintptr_t address)
{
    const uintptr_t header_bytes = 2 * (uintptr_t)walk->word_bytes;
    return mt_round_up(address + header_bytes, walk->grain_bytes) - header_bytes;
}

/* A run is a series of chunks that ends in the top or in a fence, by `limit`. This visits the live
 * blocks of one and claims it. Returns where it ends, or 0 if it is torn. */
uintptr_t mt_glibc_visit_run(MtGlibc *glibc, uintptr_t chunk, uintptr_t limit);

/* Whether the chunks from here on look like a run. It checks only the first few. */
bool mt_glibc_starts_run(MtGlibc *glibc, uintptr_t chunk, uintptr_t limit);

/* The first place from `address` on where that is so, or 0. */
uintptr_t mt_glibc_find_run(MtGlibc *glibc, uintptr_t address, uintptr_t limit);

/* Whether a block has the size of a thread's cache, and counts that fit its pointers. */
bool mt_glibc_may_be_cache(MtHeapWalk *walk, uintptr_t block, size_t chunk_bytes);

/* These visit free blocks a second time, once all runs have been visited. The first returns false
 * if the list is torn. The second does nothing for a block that is not a thread's cache. */
bool mt_glibc_visit_fast_bin(MtHeapWalk *walk, uintptr_t first_chunk);
void mt_glibc_visit_cache(MtHeapWalk *walk, uintptr_t block);
