/* Reads and changes the environment without getenv and setenv. A program may have replaced those
 * with versions that are not ready yet, or may be inside one of them when a hook runs. Nothing here
 * touches the program's heap. */
#pragma once

#include "common/settings.h"
#include "preload/base/compiler.h"

/* A copy of the environment as it was when the shim started. The MEMTRACE_ variables are as the
 * user gave them, even if an earlier constructor has changed them. Valid only during start-up. */
extern MT_HIDDEN char **mt_environment;

void mt_environment_capture(void);

/* Looks in mt_environment. Returns NULL if the variable is unset or empty. */
const char *mt_environment_get(const char *name);

/* Returns a copy of `from` with `name` left out and `entry` added, unless that is NULL. Returns
 * NULL without memory. */
char **mt_environment_replace(char *const *from, const char *name, const char *entry);
