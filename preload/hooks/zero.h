/* Clears new blocks, so that pointers left in reused memory hide no leak. It writes only to a block
 * that the program has just been given, and makes no page resident. */
#pragma once

#include "preload/base/libc.h"
#include "preload/base/settings.h"
#include "preload/stack/modules.h"

/* libc's allocator has just written beside a block this small, so its pages are in use anyway. */
enum { MT_ZERO_SMALL_BYTES = 1024 };

/* Clears the bytes from `from` up to `to`, but leaves alone any page that holds only zeros. */
void mt_zero_range(void *block, size_t from, size_t to);

/* The real size of a block from malloc. A later realloc may grow it up to this without moving it.
 * Returns `otherwise` if the allocator cannot tell. */
MT_INLINE size_t mt_zero_usable_bytes(void *block, size_t otherwise)
{
    return MT_LIKELY(mt_modules.usable_size) ? mt_modules.usable_size(block, otherwise) : otherwise;
}

/* Clears a new block from malloc or its relatives. */
MT_INLINE void mt_zero_block(void *block, size_t size)
{
    if (MT_UNLIKELY(mt_settings.zero == MT_ZERO_OFF))
        return;
    size = mt_zero_usable_bytes(block, size);
    if (MT_LIKELY(size <= MT_ZERO_SMALL_BYTES && !mt_modules.allocator.size))
        mt_libc.memset(block, 0, size);
    else
        mt_zero_range(block, 0, size);
}
