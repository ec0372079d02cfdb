/* Keeps the exiting thread waiting during the leak scan. If the collector is not allowed to read
 * this process's memory, the thread copies it out on request. */
#pragma once

#include "common/format.h"

#include <stdbool.h>
#include <stdint.h>

/* Sends the exit message, with these fields, and returns when the scan is over. False if the
 * message was dropped or the collector went silent. */
bool mt_exit_scan(uint32_t flags, uint64_t status);

/* The same before an end that may not come. It writes nothing to the ring, so it does not disturb a
 * hook that a signal has interrupted. */
void mt_exit_scan_and_live_on(MtScanCause cause);
