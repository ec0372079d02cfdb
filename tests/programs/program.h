/* Keeps the optimizer from removing the calls and frames that a test counts. */
#pragma once

#include <stdlib.h>

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noipa))
#endif

/* Makes a block count as used. As a function's last statement, it also prevents a tail call. */
static inline void *keep(void *block)
{
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

/* For what the test takes for granted. The status tells it apart from a crash. */
static inline void require(int condition)
{
    if (!condition)
        _Exit(99);
}

/* A macro, so that the blocks belong to the function that names it. */
#define LEAK(blocks, bytes)                       \
    for (int left = (blocks); left > 0; left--) { \
        keep(malloc(bytes));                      \
    }
