/* MEMTRACE_ZERO=1: clears new blocks, so that pointers left in reused memory hide no leak. */
#pragma once

#include <stddef.h>

/* All that the allocator gave, which a later realloc may hand out without a word. */
size_t mt_zero_usable_bytes(void *block);

/* Clears the block past its first `kept_bytes`. */
void mt_zero_fill(void *block, size_t kept_bytes);
