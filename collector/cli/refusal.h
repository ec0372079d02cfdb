/* Tells from the files why a program did not load the shim. musl's loader, for one, does not say.
 */
#pragma once

#include <stdbool.h>

/* Whether the program at `path` has a loader, and so can take a preloaded library. */
bool mt_program_is_dynamic(const char *path);

/* `program` is looked up in PATH if it has no slash. Returns NULL if the files show no reason. */
const char *mt_refusal_explain(const char *program, const char *shim);
