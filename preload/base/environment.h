/* The environment, without getenv and setenv: a program may have replaced them with ones that are
 * not ready yet, or be inside one of them. Nothing here touches the program's heap. */
#pragma once

#include "preload/base/compiler.h"

#define MT_SETTING_PREFIX "MEMTRACE_"

/* The program's variables when the shim started, with the settings as the user gave them, whatever
 * an earlier constructor has done to those. Good during start-up only. */
extern MT_HIDDEN char **mt_environment;

void mt_environment_capture(void);

/* Looks in mt_environment. An empty value gives NULL too. */
const char *mt_environment_get(const char *name);

/* The value in `entry`, or NULL if it sets another variable. */
const char *mt_environment_value(const char *entry, const char *name);

/* Returns a copy of `from` with `name` left out and `entry` added, unless that is NULL. Returns
 * NULL without memory. */
char **mt_environment_replace(char *const *from, const char *name, const char *entry);
