/* Follows how deep the main thread's stack has been. The kernel never takes its pages back, so each
 * new page is booked once, under the call that was seen to reach it. */
#pragma once

#include "preload/stack/threads.h"

/* Call it with each stack that is walked. One that is found in the cache was walked before, at the
 * same depth. Returns `node`. */
uint32_t mt_depth_note(const MtThread *thread, uintptr_t sp, uint32_t node);
