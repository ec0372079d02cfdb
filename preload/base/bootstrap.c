#include "preload/base/bootstrap.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum { ALIGNMENT = 16 };

alignas(ALIGNMENT) uint8_t mt_bootstrap_heap[MT_BOOTSTRAP_BYTES];
static _Atomic size_t used_bytes;

void *mt_bootstrap_allocate(size_t size)
{
    if (size > MT_BOOTSTRAP_BYTES)
        return NULL;
    size_t taken = ALIGNMENT + (size / ALIGNMENT + 1) * ALIGNMENT;
    size_t start = atomic_fetch_add(&used_bytes, taken);
    if (start + taken > MT_BOOTSTRAP_BYTES)
        return NULL;
    memcpy(&mt_bootstrap_heap[start], &size, sizeof size);
    return &mt_bootstrap_heap[start + ALIGNMENT];
}

void mt_bootstrap_copy(void *out, size_t size, const void *block)
{
    size_t block_size;
    memcpy(&block_size, (const uint8_t *)block - ALIGNMENT, sizeof block_size);
    memcpy(out, block, size < block_size ? size : block_size);
}
