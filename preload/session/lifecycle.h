/* Whether this process is being recorded: the start, the stop, and carrying on in a forked child.
 *
 * Recording starts in the shim's constructor, or in the first hook if that is called sooner. One
 * thread does the work, and any other that calls a hook meanwhile waits for it. In a shim that a
 * collector has put into a running process, it starts in the first hook after each attaching. */
#pragma once

#include "preload/base/compiler.h"

#include <stdbool.h>

/* True while hooks may take their fast path. Where the kernel can, it clears this in a forked
 * child, which catches forks that no hook or handler sees. */
extern MT_HIDDEN volatile bool *mt_recording;

/* Makes sure that mt_next is filled in. A hook that only passes its call on needs no more. */
void mt_lifecycle_find_next(void);

/* Reads the settings and joins a collector, unless that has been tried. Needs mt_next. */
void mt_lifecycle_start(void);

void mt_lifecycle_stop(void);

/* Whether allocations must come from the bootstrap heap. */
bool mt_lifecycle_is_starting(void);

/* Whether recording has started and not stopped. False in a signal handler that has interrupted
 * a forked child while it still has its parent's ring. */
bool mt_lifecycle_has_joined(void);

/* The same, but it first starts the recording, or takes it over in a forked child, if need be. */
bool mt_lifecycle_is_recording(void);

/* Marks the calling thread's fork in the ring. The child will inherit the blocks that are live at
 * the mark. A second call moves the mark. */
void mt_lifecycle_mark_fork(void);

/* In a forked child: drops the parent's threads and stacks, and joins the parent's collector. */
void mt_lifecycle_become_child(void);
