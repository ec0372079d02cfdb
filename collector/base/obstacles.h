/* Why a process that knows nothing of us cannot be stopped under ptrace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `access_error` is the negative errno from opening its memory, or 0. Returns whether there is an
 * obstacle, and then says in `out` what it is. Waits a moment for another memtraced to let go. */
bool mt_pause_find_obstacle(uint32_t pid, int access_error, char *out, size_t capacity);

/* Whether another memtraced has it stopped, which does not last. */
bool mt_pause_is_held_by_memtraced(uint32_t pid);
