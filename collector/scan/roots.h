/* Decides which of a process's memory keeps blocks alive, and reads it. docs/scan.md has the list.
 */
#pragma once

#include "collector/scan/freeze.h"
#include "collector/scan/graph.h"
#include "collector/scan/layout.h"

typedef struct {
    const MtProcess *process;
    MtAccess *access;
    MtLayout *layout;
    MtGraph *graph;
    const MtFreeze *freeze; /* Has no thread if none could be stopped. */
    uint32_t exiting_tid;   /* 0 unless a thread waits at its exit. */
    uintptr_t exiting_sp;
    bool threads_ran; /* Set if the stack of a thread that was not stopped is found. */
} MtRoots;

/* Returns false past the limit of memory or time. */
bool mt_roots_read(MtRoots *roots);

/* Reads the stacks and registers; part of the above. */
bool mt_roots_read_threads(MtRoots *roots);
