/* The device's memory, as /proc/meminfo has it. */
#pragma once

#include "common/format.h"

#include <stdbool.h>
#include <stdint.h>

/* By MtSeriesKind. Returns false without /proc. What is known is at least 1. */
bool mt_meminfo_read(uint32_t kib[MT_SERIES_COUNT]);

/* What the device could still give to programs; 0 if unknown. */
uint64_t mt_meminfo_available_bytes(void);

/* What it can give for certain before the OOM killer strikes, which on a small device is much less.
 * It is at least 1, or 0 if unknown. */
uint64_t mt_meminfo_room_bytes(void);

/* The machine's RAM. */
uint64_t mt_meminfo_installed_bytes(void);
