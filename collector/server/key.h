/* The key that viewers need over TCP. */
#pragma once

#include "common/format.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char text[MT_MAX_KEY_BYTES + 1];
    bool is_given; /* It is the user's own secret, from MEMTRACE_KEY. */
} MtKey;

/* From MEMTRACE_KEY, else from the state folder, else new. Returns false, with a notice, if there
 * can be none. It reads relative paths, so call it before changing folder. */
bool mt_key_load(MtKey *key);

/* For the user: the key, "none", or where a given key came from. */
const char *mt_key_describe(const MtKey *key);

/* Fills `out` from the kernel's generator. */
bool mt_random_bytes(void *out, size_t size);
