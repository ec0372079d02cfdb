/* Since Linux 5.0, a kernel that has to mix kinds of pages raises its reserve of free memory for a
 * moment, by 4 or 8 MiB. A device that has less than that left then looks exhausted, and a process
 * is killed. The collector's own forks and files set that off, so it turns the boost off. */
#pragma once

#include <stdint.h>

/* Does so once the device is nearly that short, if it may. A room of 0 is unknown. */
void mt_watermark_boost_tend(uint64_t room_bytes);

void mt_watermark_boost_restore(void);
