/* Scratch memory for the slow paths, which must not use the caller's stack. A thread borrows one
 * for a moment and never waits for it: if all are busy, another is made. */
#pragma once

#include "common/maps.h"
#include "preload/base/local.h"

#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>

typedef struct MtWorkspace {
    struct MtWorkspace *next;
    const MtLocal *_Atomic owner;
    sigset_t signals;
    MtMapsSearch maps;
    char buffer[2048];
    alignas(16) uint8_t unwinder[];
} MtWorkspace;

/* Returns NULL without memory. */
MtWorkspace *mt_workspace_borrow(void);
void mt_workspace_return(MtWorkspace *workspace);

/* Frees the workspaces that a thread still held when it ended or left a hook by longjmp. NULL
 * stands for all threads. */
void mt_workspace_reclaim(const MtLocal *owner);

/* Waits briefly until other threads have returned the workspaces that they hold. */
void mt_workspace_await_others(void);
