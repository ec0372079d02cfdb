/* Finds the dead part of a signal frame, so that a scan can pass over it. */
#pragma once

#include "common/mailbox.h"

/* The kernel leaves much of a signal frame unwritten, and that part still holds what deeper calls
 * had put there. If a handler is running on this thread's current stack, this returns the innermost
 * signal frame from the end of its general registers on. Otherwise the stretch is empty. */
MtStretch mt_signal_frame_find_rest(void);
