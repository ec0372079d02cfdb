/* Remembers each device's key, in a file that only the user can read. */
#pragma once

#include "viewer/capture/address.h"

/* Returns NULL if none is remembered. */
char *mv_keys_look_up(const MvAddress *address);

/* Failing to is not an error: the key is just asked for again. */
void mv_keys_remember(const MvAddress *address, const char *key);
