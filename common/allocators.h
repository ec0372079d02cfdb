/* The function that a program called for a block. A stack begins at its caller. The numbers are
 * part of the ring and of the stream. */
#pragma once

typedef enum {
    MT_ALLOCATOR_UNKNOWN = 0,
    MT_ALLOCATOR_MALLOC = 1,
    MT_ALLOCATOR_CALLOC = 2,
    MT_ALLOCATOR_REALLOC = 3,
    MT_ALLOCATOR_MEMALIGN = 4,
    MT_ALLOCATOR_ALIGNED_ALLOC = 5,
    MT_ALLOCATOR_POSIX_MEMALIGN = 6,
    MT_ALLOCATOR_VALLOC = 7,
    MT_ALLOCATOR_NEW = 8,
    MT_ALLOCATOR_NEW_ARRAY = 9,
    MT_ALLOCATORS,
} MtAllocator;
