/* Reads small blocks from a stopped program in few system calls. It reads ahead, in either
 * direction, where blocks are read in the order of their addresses. */
#pragma once

#include "collector/scan/layout.h"

enum { MT_HEAP_CACHE_MAX_READ_BYTES = 8 << 10 };

/* It starts as zeros, but for the first two. */
typedef struct {
    MtAccess *access;
    const MtLayout *layout;
    uint32_t scattered_reads; /* System calls for one block each, or their cost by mail. */
    uint32_t line_count;
    uintptr_t *numbers; /* Of the line in each place, plus one. */
    uint8_t *lines;
} MtHeapCache;

/* Returns false past the memory limit. */
bool mt_heap_cache_start(MtHeapCache *cache);
void mt_heap_cache_clear(MtHeapCache *cache);

/* For when the program has run since. */
void mt_heap_cache_forget(MtHeapCache *cache);

/* Returns the bytes, which are valid until the next call. `spare` has room for them. What cannot be
 * read comes as zeros. `is_scattered` is false for a read that is part of a sweep. */
const uint8_t *mt_heap_cache_read(MtHeapCache *cache, uintptr_t address, size_t size,
                                  bool is_scattered, uint8_t *spare);
