#include "preload/hooks/zero.h"

#include <stdint.h>

enum { STEP_BYTES = 4096, MAX_USUAL_BYTES = 128 << 10 };

/* A large block is often fresh from the kernel, or a buffer of which only the start is ever used.
 * So unless all of it is asked for, clearing ends at the first clean page. It then costs no more
 * than the writes that made the memory dirty. */
void mt_zero_range(void *block, size_t from, size_t to)
{
    if (mt_settings.zero == MT_ZERO_OFF || from >= to)
        return;
    bool clears_all = mt_settings.zero == MT_ZERO_ALL;
    size_t left = clears_all || to - from < MAX_USUAL_BYTES ? to - from : MAX_USUAL_BYTES;
    for (uint8_t *at = (uint8_t *)block + from; left;) {
        size_t step = STEP_BYTES - (uintptr_t)at % STEP_BYTES;
        step = step < left ? step : left;
        /* NOLINTNEXTLINE(clang-analyzer-core.*): it is meant to read what nobody has written. */
        if (*at || mt_libc.memcmp(at, at + 1, step - 1) != 0)
            mt_libc.memset(at, 0, step);
        else if (step == STEP_BYTES && !clears_all)
            return;
        at += step;
        left -= step;
    }
}

void mt_zero_any_block(void *block, size_t size)
{
    if (mt_settings.zero == MT_ZERO_OFF)
        return;
    size = mt_zero_usable_bytes(block, size);
    if (size <= MT_ZERO_SMALL_BYTES && !mt_modules.allocator.size)
        mt_libc.memset(block, 0, size);
    else
        mt_zero_range(block, 0, size);
}
