/* Finds the process that a user means by a number or a name. */
#pragma once

#include <stdint.h>

/* A name is that of the process or of its executable, or the executable's path. Returns the pid, or
 * 0 after a notice that says why there is none: no process matches, or several do. */
uint32_t mt_process_name_find(const char *word);
