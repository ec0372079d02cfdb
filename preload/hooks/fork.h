/* Follows forks. The parent marks the moment in its ring; the child joins the same collector, which
 * gives it a ring of its own and the parent's blocks as of that mark. */
#pragma once

#include <stdbool.h>

void mt_fork_register_handlers(void);

/* For ways to fork that run no handlers. */
void mt_fork_before(void);
void mt_fork_in_parent(bool failed);
void mt_fork_in_child(void);

/* Calls whichever of those two suits the result of a fork, and returns that result. */
long mt_fork_after(long result);
