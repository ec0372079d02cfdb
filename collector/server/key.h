/* The key that viewers need over TCP. */
#pragma once

#include "common/cursor.h"

/* From MEMTRACE_KEY, else from the state folder, else new. Returns false, with a notice, if there
 * can be none. It reads relative paths, so call it before changing folder. */
bool mt_key_load(void);

/* Takes the same time whatever `offered` is. */
bool mt_key_matches(MtCursor offered);

/* For the user: the key, "none", or where a given key came from. */
const char *mt_key_describe(void);

/* Fills `out` from the kernel's generator. */
bool mt_random_bytes(void *out, size_t size);
