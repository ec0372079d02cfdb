/* Follows forks. The parent marks the moment in its ring; the child joins the same collector, which
 * gives it a ring of its own and the parent's blocks as of that mark. */
#pragma once

#include <stdbool.h>

void mt_fork_register_handlers(void);

/* For ways to fork that run no handlers. */
void mt_fork_before(void);
void mt_fork_in_parent(bool failed);
void mt_fork_in_child(void);

/* Marks the calling thread's fork, again if need be. */
void mt_fork_mark(void);

/* Calls mt_fork_in_child() if this is a child whose handler has not run. */
void mt_fork_notice_child(void);

long mt_fork_recorded_pid(void);

/* False in the child of a vfork, which shares the parent's memory, and where it cannot be told. */
bool mt_fork_is_recorded_process(void);
