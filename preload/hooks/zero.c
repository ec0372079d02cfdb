#include "preload/hooks/zero.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>

enum { STEP_BYTES = 4096 };

size_t mt_zero_usable_bytes(void *block)
{
    return malloc_usable_size(block);
}

void mt_zero_fill(void *block, size_t kept_bytes)
{
    uint8_t *bytes = block;
    /* Writing zeros over zeros would make untouched pages resident. */
    for (size_t at = kept_bytes, end = malloc_usable_size(block), step; at < end; at += step) {
        step = end - at < STEP_BYTES ? end - at : STEP_BYTES;
        /* NOLINTNEXTLINE(clang-analyzer-core.*): it is meant to read what nobody has written. */
        if (bytes[at] || memcmp(&bytes[at], &bytes[at + 1], step - 1) != 0)
            memset(&bytes[at], 0, step);
    }
}
