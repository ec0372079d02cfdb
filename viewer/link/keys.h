/* Remembers recent devices and their keys, in files that only the user can read. */
#pragma once

#include "viewer/link/address.h"

/* Returns NULL if none is remembered. */
char *mv_keys_look_up(const MvAddress *address);

/* A failure to save the key is not an error: the user is asked for it again. */
void mv_keys_remember(const MvAddress *address, const char *key);
void mv_keys_forget(const char *name);

/* The names of the addresses that were connected to, latest first. */
GStrv mv_devices_list(void);
void mv_devices_remember(const MvAddress *address);
/* Forgets its key, too. */
void mv_devices_forget(const char *name);
