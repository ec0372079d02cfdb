/* A copy of the shim in a running process. It stays there once it is loaded, since a thread may be
 * inside it at any time, and a later attaching uses it again.
 *
 * One mapping holds the shim's code, and the next its data and the tables that follow them. */
#pragma once

#include "collector/attach/borrowed-thread.h"
#include "collector/attach/redirections.h"
#include "collector/attach/shim-file.h"

typedef struct {
    uintptr_t base; /* 0 until it is loaded. */
    MtShimParts parts;
    MtAttachment attachment; /* As it is, or will be, in the process. */
    MtRedirections redirections;
} MtShimCopy;

/* Reads the copy at `base`. Returns false with the target's problem set. */
bool mt_copy_read(MtTarget *target, uintptr_t base, MtShimCopy *out);

/* The rest need every thread stopped. Each returns false with the target's problem set. */

/* Maps and fills a new copy, whose redirections have been chosen. */
bool mt_copy_load(MtShimCopy *copy, MtBorrowedThread *thread, MtShimFile *shim,
                  const MtSettings *settings);

/* Maps a ring and the doorbell for a copy that is detached, and tells it to take them up. The
 * attachment has the session and the flags. */
bool mt_copy_offer(MtShimCopy *copy, MtBorrowedThread *thread, const MtGreeting *greeting,
                   const int fds[2]);

/* Makes the hooks only pass their calls on. With a thread, it also unmaps what is shared. */
bool mt_copy_silence(MtShimCopy *copy, MtTarget *target, MtBorrowedThread *thread);
