/* The folder that keeps the key and the snapshots. It is opened anew for each use, so that it does
 * not hold a disk that someone wants to unmount. */
#pragma once

#include <stdbool.h>

/* Absolute. The first call chooses it, so make that one before changing folder. */
const char *mt_state_folder_path(void);

/* Returns a descriptor or a negative errno. */
int mt_state_folder_open(bool creates);

/* Whether it is in RAM, and so does not survive a reboot. */
bool mt_state_folder_is_volatile(void);
