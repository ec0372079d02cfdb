/* Holds the exiting thread for the leak scan, and reads memory for a collector that may not. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Sends the exit message, with these fields, and returns when the scan is over. False if the
 * message was dropped or the collector went silent. */
bool mt_exit_scan(uint32_t flags, uint64_t status);
