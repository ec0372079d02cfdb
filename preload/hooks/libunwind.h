/* MEMTRACE_UNWIND=libunwind: stacks from that library, which is loaded only then. */
#pragma once

#include "preload/stack/threads.h"

/* Returns false if it is missing or crashes. Call it from the constructor only. */
bool mt_libunwind_load(void);

bool mt_libunwind_is_loaded(void);

/* Like mt_walk(). */
uint32_t mt_libunwind_walk(MtThread *thread);
