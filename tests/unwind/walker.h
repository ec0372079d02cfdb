/* Unwinds the calling process with common/unwind/ alone, so that the unwinder can be tested on
 * every ABI apart from the shim. */
#pragma once

#include "common/unwind/unwind.h"

enum { WALK_MAX_FRAMES = 128 };

typedef struct {
    MtAddress frames[WALK_MAX_FRAMES]; /* Innermost first, from walk_stack()'s caller. */
    unsigned count;
    unsigned guessed;
    bool complete;
} Walk;

/* Use it from one thread at a time. */
void walk_stack(unsigned sources, Walk *out);
