/* MEMTRACE_SAMPLE. Each thread counts down the bytes to its next sample, and a filter of the
 * sampled addresses keeps the frees of all other blocks out of the ring. */
#pragma once

#include "preload/base/local.h"

#include <stdatomic.h>
#include <stddef.h>

enum { MT_FILTER_ENTRIES = 1 << 14 };

/* An entry is 0 if no sampled block has it. NULL when every block is recorded. */
extern MT_HIDDEN _Atomic uint8_t *mt_sampling_filter;

/* Returns false without memory. */
bool mt_sampling_start(void);

/* Called when the gap to the next sample has run out. Chooses a new gap at random, and returns
 * whether the current block is sampled. */
bool mt_sampling_draw(size_t size);

void mt_sampling_remember(const void *block);

/* Returns whether the block may have been sampled. */
bool mt_sampling_forget(const void *block);

/* If the block fits in the gap to the next sample, subtracts it and returns true. Always false when
 * every block is recorded. */
MT_INLINE bool mt_sampling_skips(size_t size)
{
    if (size >= mt_local.bytes_to_sample)
        return false;
    mt_local.bytes_to_sample -= size + 1;
    return true;
}

MT_INLINE bool mt_sampling_takes(size_t size)
{
    return !mt_sampling_filter || (!mt_sampling_skips(size) && mt_sampling_draw(size));
}

/* Blocks that are close in the heap get entries that are close, which suits the CPU's cache. */
MT_INLINE size_t mt_sampling_entry(const void *block)
{
    return (((uintptr_t)block >> 4) + ((uintptr_t)block >> 18)) % MT_FILTER_ENTRIES;
}

/* Whether the block was certainly not sampled. A relaxed load is enough, because a thread that
 * frees a block has already synchronised with its allocation. */
MT_INLINE bool mt_sampling_ignores(const void *block)
{
    return mt_sampling_filter &&
           !atomic_load_explicit(&mt_sampling_filter[mt_sampling_entry(block)],
                                 memory_order_relaxed);
}
