/* MEMTRACE_ZERO=1: clears new blocks, so that pointers left in reused memory hide no leak. */
#pragma once

#include <stddef.h>

/* The block's real size. A later realloc may grow it up to this without moving or clearing it. */
size_t mt_zero_usable_bytes(void *block);

/* Clears the block past its first `kept_bytes`. */
void mt_zero_fill(void *block, size_t kept_bytes);
