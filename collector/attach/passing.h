/* Gives descriptors to a stopped process over a socket, which works wherever it has its root and
 * whichever user it has become. It is for the keeper. */
#pragma once

#include "collector/attach/borrowed-thread.h"

enum { MT_SCRATCH_BYTES = 512 };

/* `scratch` is memory of the process's that may be overwritten. `out` gets the numbers that the
 * descriptors have there. Returns false with the target's problem set. */
bool mt_pass_descriptors(MtBorrowedThread *thread, uintptr_t scratch, const int fds[2], int out[2]);

void mt_close_passed(MtBorrowedThread *thread, const int *its_fds, unsigned count);
