/* Decides which of a process's memory keeps blocks alive, and reads it. docs/scan.md has the list.
 */
#pragma once

#include "collector/heap/walk.h"
#include "collector/pause/freeze.h"
#include "collector/scan/graph.h"
#include "collector/scan/layout.h"

typedef struct {
    const MtProcess *process;
    MtAccess *access;
    MtLayout *layout;
    MtGraph *graph;
    const MtFreeze *freeze; /* Has no thread if none could be stopped. */
    const MtSpans *heap;    /* The allocator's memory, if its records have been walked. */
    bool keeps_inherited;
    bool lacks_blocks;    /* So all of the heap that is in no block is a root. */
    uint32_t exiting_tid; /* 0 unless a thread waits at its exit. */
    uintptr_t exiting_sp;
    MtStretch dead;   /* Of that thread's stack. */
    bool threads_ran; /* Set if the stack of a thread that was not stopped is found. */
} MtRoots;

/* Starts the graph too. Returns false past the limit of memory or time. */
bool mt_roots_read(MtRoots *roots);

/* The rest are parts of the above. This one reads the stacks and registers. */
bool mt_roots_read_threads(MtRoots *roots);

/* Reads the thread-local variables that are neither at the top of a stack nor in a block. */
bool mt_roots_read_tls(const MtRoots *roots);

/* Reads those pages of [start, end) that can hold pointers, and that it does no harm to read. */
bool mt_roots_read_mapped(const MtRoots *roots, uintptr_t start, uintptr_t end);
