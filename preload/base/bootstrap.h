/* A small heap for what libc and other libraries allocate while the shim starts. Its blocks are the
 * shim's own: they are not recorded, never reused, and never reach the real allocator. */
#pragma once

#include "preload/base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MT_BOOTSTRAP_BYTES = 32 << 10 };

extern MT_HIDDEN uint8_t mt_bootstrap_heap[MT_BOOTSTRAP_BYTES];

/* Returns zeroed memory, or NULL. */
void *mt_bootstrap_allocate(size_t size);

/* Copies as much of `block` as fits in `size` bytes to `out`. */
void mt_bootstrap_copy(void *out, size_t size, const void *block);

MT_INLINE bool mt_bootstrap_owns(const void *block)
{
    return (uintptr_t)block - (uintptr_t)mt_bootstrap_heap < MT_BOOTSTRAP_BYTES;
}
