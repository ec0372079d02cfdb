/* How much of the memory above a stack pointer may be read.
 *
 * A thread's own stack stays put, so its extent is found once. Any other (a coroutine's, or a
 * signal stack) may sit in a heap that shrinks unseen, so its pages are tested on every walk. */
#pragma once

#include "common/unwind/unwind.h"
#include "preload/base/local.h"

typedef struct {
    MtSpan span;
    bool is_own;
    uint8_t guesses; /* Made so far on a foreign stack. */
} MtBounds;

void mt_bounds_start(void);

void mt_bounds_find(uintptr_t sp, MtBounds *out);

/* Extends a foreign stack's span towards `end`. Returns whether it grew. */
bool mt_bounds_extend(MtBounds *bounds, uintptr_t end);
