/* The id of the process that is being recorded. */
#pragma once

#include <stdbool.h>

long mt_pid_recorded(void);

/* Whether the caller is that process. False in the child of a vfork, which shares its parent's
 * memory, and when system calls are forbidden. */
bool mt_pid_is_recorded(void);

/* Makes the caller the recorded process. A forked child calls it. */
void mt_pid_update(void);
