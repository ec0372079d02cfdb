/* Clears new blocks, so that pointers left in reused memory hide no leak. It writes only to a block
 * that the program has just been given, and makes no page resident. */
#pragma once

#include "preload/base/libc.h"
#include "preload/base/settings.h"
#include "preload/stack/modules.h"

/* libc's allocator has just written beside a block this small, so its pages are in use anyway. */
enum { MT_ZERO_SMALL_BYTES = 1024, MT_ZERO_TINY_BYTES = 80 };

/* Clears the bytes from `from` up to `to`, but leaves alone any page that holds only zeros. */
void mt_zero_range(void *block, size_t from, size_t to);

/* glibc has the size of a block and its header in the word before it, along with these. */
enum { MT_GLIBC_FLAGS = 7, MT_GLIBC_IS_MAPPED = 2 };

/* A pointer with a tag in its top byte may not be good for the header. */
MT_INLINE bool mt_zero_can_read_header(const void *block)
{
    void *const *hook = atomic_load_explicit(&mt_modules.glibc_hook, memory_order_relaxed);
    return hook && !*hook && !((uint64_t)(uintptr_t)block >> 56);
}

/* The real size of a block from malloc. A later realloc may grow it up to this without moving it.
 * Returns `otherwise` if the allocator cannot tell. */
MT_INLINE size_t mt_zero_usable_bytes(void *block, size_t otherwise)
{
    if (MT_LIKELY(mt_zero_can_read_header(block))) {
        size_t header = ((const size_t *)block)[-1];
        return (header & ~(size_t)MT_GLIBC_FLAGS) -
               (header & MT_GLIBC_IS_MAPPED ? 2 : 1) * sizeof header;
    }
    return MT_LIKELY(mt_modules.usable_size) ? mt_modules.usable_size(block, otherwise) : otherwise;
}

/* Clears a new block from malloc or its relatives. */
void mt_zero_any_block(void *block, size_t size);

/* The same, with a short way for glibc's small blocks, which have an odd number of words. */
MT_INLINE void mt_zero_block(void *block, size_t size)
{
    if (MT_UNLIKELY(!mt_zero_can_read_header(block)) ||
        MT_UNLIKELY(mt_settings.zero == MT_ZERO_OFF)) {
        mt_zero_any_block(block, size);
        return;
    }
    size_t chunk_bytes = ((const size_t *)block)[-1] & ~(size_t)MT_GLIBC_FLAGS;
    if (MT_LIKELY(chunk_bytes <= MT_ZERO_TINY_BYTES)) {
        /* Volatile, or the compiler would make a call of it. */
        volatile size_t *word = block;
        const size_t *end = (const size_t *)((const char *)block + chunk_bytes) - 1;
        *word++ = 0;
        do {
            *word++ = 0;
            *word++ = 0;
        } while (word < end);
    } else if (chunk_bytes <= MT_ZERO_SMALL_BYTES) {
        mt_libc.memset(block, 0, chunk_bytes - sizeof(size_t));
    } else {
        mt_zero_any_block(block, size);
    }
}
