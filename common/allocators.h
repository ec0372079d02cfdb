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
    MT_ALLOCATORS,
} MtAllocator;

/* "" if it is unknown. */
static inline const char *mt_allocator_name(MtAllocator allocator)
{
    static const char *const names[MT_ALLOCATORS] = {
        "", "malloc", "calloc", "realloc", "memalign", "aligned_alloc", "posix_memalign", "valloc",
    };
    return names[allocator];
}
