/* Finds or starts the collector and gets a ring from it. No descriptor outlives these calls. */
#pragma once

#include "common/session.h"
#include "preload/base/compiler.h"

extern MT_HIDDEN MtGreeting mt_greeting;

/* Gathers what the collector is told of this process. Returns the executable's path. */
const char *mt_join_describe_process(void);

/* Fills in mt_channel, or says why not and returns false. */
bool mt_join_start(void);

/* Whether this process should be traced. It should not if the settings exclude it, or if an
 * ancestor has already failed to reach a collector. */
bool mt_join_is_wanted(void);

/* Takes the ring that a collector has mapped into this process. */
void mt_join_as_offered(void);

/* Replaces the parent's ring. On failure it tells the parent's collector, and not the user. */
bool mt_join_as_child(uint32_t fork_id);

/* Call it in a hook. If a new collector has invited this process, it makes one try to join. */
void mt_join_if_invited(void);

/* Sets MEMTRACE_SESSION, so that descendants come to the same collector. */
void mt_join_export_session(void);

bool mt_join_waits_at_exit(void);

/* Whether this process was forked less than MT_BRIEF_FORK_MS ago. */
bool mt_join_is_brief_fork(void);
