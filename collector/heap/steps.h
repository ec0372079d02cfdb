/* What the walks of all allocators have in common. Once a walk has stopped, all reads give 0. */
#pragma once

#include "collector/heap/walk.h"

#include <string.h>

/* An unsigned number of 1, 2, 4 or 8 bytes. */
static inline uint64_t mt_heap_decode(const uint8_t *bytes, unsigned size)
{
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    return size == sizeof four    ? *(uint32_t *)memcpy(&four, bytes, sizeof four)
           : size == sizeof eight ? *(uint64_t *)memcpy(&eight, bytes, sizeof eight)
           : size == sizeof two   ? *(uint16_t *)memcpy(&two, bytes, sizeof two)
                                  : *bytes;
}

const uint8_t *mt_heap_read(MtHeapWalk *walk, uintptr_t address, size_t size);

static inline uint64_t mt_heap_number(MtHeapWalk *walk, uintptr_t address, unsigned size)
{
    return mt_heap_decode(mt_heap_read(walk, address, size), size);
}

/* The word that lies `index` words after `address`. */
static inline uintptr_t mt_heap_word(MtHeapWalk *walk, uintptr_t address, int index)
{
    return (uintptr_t)mt_heap_number(walk, address + (uintptr_t)index * walk->word_bytes,
                                     walk->word_bytes);
}

/* The two words before a block, in glibc and in old musl. */
typedef struct {
    uintptr_t before;
    uintptr_t size;
} MtChunkHeader;

static inline MtChunkHeader mt_heap_header(MtHeapWalk *walk, uintptr_t chunk)
{
    const unsigned word = walk->word_bytes;
    const uint8_t *bytes = mt_heap_read(walk, chunk, 2 * (size_t)word);
    return (MtChunkHeader){ (uintptr_t)mt_heap_decode(bytes, word),
                            (uintptr_t)mt_heap_decode(&bytes[word], word) };
}

static inline uintptr_t mt_round_up(uintptr_t value, uintptr_t power_of_two)
{
    return (value + power_of_two - 1) & -power_of_two;
}

/* How many bytes of anonymous memory there are from this address on. */
size_t mt_heap_room_at(const MtHeapWalk *walk, uintptr_t address);

/* Adds to the regions. */
void mt_heap_claim(MtHeapWalk *walk, uintptr_t start, uintptr_t end);

/* Tries each aligned word of the modules' data that is not 0, until the test passes. */
bool mt_heap_search_data(MtHeapWalk *walk,
                         bool (*test)(MtHeapWalk *walk, uintptr_t address, uintptr_t word));

/* Moves `*page` on to the next anonymous page that has been written, and is in no region. It starts
 * as 0. Returns false if there is none. */
bool mt_heap_next_unclaimed_page(MtHeapWalk *walk, uintptr_t *page);

/* Visits and claims a block that has a mapping to itself, if one starts at this page. Its header
 * lies `offset` bytes in, and has that offset and then the rest of the length, plus `flag`. */
bool mt_heap_visit_mapped_chunk(MtHeapWalk *walk, uintptr_t page, uintptr_t offset, uintptr_t flag);
