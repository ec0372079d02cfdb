/* Lists the device's processes, traced or not, for a viewer to choose from. */
#pragma once

#include "collector/device/history.h"

/* Writes a record for each to `fd`, but for the collector's own. Unless it `shows_all`, it tells
 * only of those that the stream names anyway, and leaves out command lines and users.
 *
 * Call it in a child of the collector: reading about a process blocks while that one is stuck. */
bool mt_process_list_write(const MtDeviceHistory *device, bool shows_all, int fd);
