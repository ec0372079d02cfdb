/* Works out how much of the memory above a stack pointer is safe to read.
 *
 * A thread's own stack never moves, so its extent is found once. Any other stack, such as a
 * coroutine's or a signal stack, is called foreign. It may lie in a heap that shrinks without our
 * knowledge, so its pages are tested on every walk. */
#pragma once

#include "common/unwind/unwind.h"
#include "preload/base/local.h"

typedef struct {
    MtSpan span;
    bool is_own;
    uint8_t guesses; /* How many callers were guessed on a foreign stack. */
} MtBounds;

void mt_bounds_start(void);

void mt_bounds_find(uintptr_t sp, MtBounds *out);

/* Where the main thread's stack begins, or 0 if another thread asks. */
uintptr_t mt_bounds_main_top(void);

/* Extends a foreign stack's span towards `end`. Returns whether it grew. */
bool mt_bounds_extend(MtBounds *bounds, uintptr_t end);
