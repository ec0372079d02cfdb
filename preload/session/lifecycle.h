/* The shim's start and end. It starts in its constructor, or in the first hook if that is sooner.
 */
#pragma once

#include "preload/base/compiler.h"

#include <stdbool.h>

/* True while hooks may take their fast path. Where the kernel can, it clears this in a forked
 * child, which catches forks that no hook or handler sees. */
extern MT_HIDDEN volatile bool *mt_recording;

/* Starts the shim or follows a fork, if that is due. */
bool mt_lifecycle_is_recording(void);

/* Whether allocations must come from the bootstrap heap. */
bool mt_lifecycle_is_starting(void);

/* For hooks that only pass a call on: makes sure that mt_next is filled in. */
void mt_lifecycle_find_next(void);

void mt_lifecycle_stop(void);

/* Records that the process exits, and waits for the output file. `status` is -1 if unknown. */
void mt_lifecycle_exit(int status);

/* The same for the parent in daemon(), whose heap lives on in the child and needs no scan. */
void mt_lifecycle_detach(void);
