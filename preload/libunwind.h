/* MEMTRACE_UNWIND=libunwind: stacks from that library, which is loaded only then. */
#pragma once

#include "preload/threads.h"

/* Returns false if it cannot be loaded. Call it from the constructor only. */
bool mt_libunwind_load(void);

bool mt_libunwind_is_loaded(void);

/* Like mt_walk(). */
uint32_t mt_libunwind_walk(MtThread *thread);

/* libunwind tests an address by writing it to a pipe that it keeps open, and so tramples on
 * programs that close and reuse descriptors. It is given this impossible descriptor instead. */
enum { MT_LIBUNWIND_FD = INT32_MAX - 7 };
