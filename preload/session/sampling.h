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

/* Starts the next gap. Returns whether the block at which the last one ran out is sampled. */
bool mt_sampling_draw(size_t size);

void mt_sampling_remember(const void *block);

/* Returns whether the block may have been sampled. */
bool mt_sampling_forget(const void *block);

/* Counts the block, if the gap lasts beyond it. It never does when every block is recorded. */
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

/* Neighbours in the heap are neighbours here, so the entries in use are likely to be cached. */
MT_INLINE size_t mt_sampling_entry(const void *block)
{
    return (((uintptr_t)block >> 4) + ((uintptr_t)block >> 18)) % MT_FILTER_ENTRIES;
}

/* Whoever frees a block has synchronised with its allocation, which covers the filter too. */
MT_INLINE bool mt_sampling_ignores(const void *block)
{
    return mt_sampling_filter &&
           !atomic_load_explicit(&mt_sampling_filter[mt_sampling_entry(block)],
                                 memory_order_relaxed);
}
