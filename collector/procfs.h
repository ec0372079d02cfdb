/* What the kernel says of a traced process. Each fails where /proc is missing or is another pid
 * namespace's. */
#pragma once

#include "common/maps.h"

/* 0 if unknown, and for a process that is dying or gone. */
uint64_t mt_procfs_rss_bytes(uint32_t pid);

/* Whether the process has an address space. Without /proc, whether it exists. */
bool mt_procfs_is_alive(uint32_t pid);

/* Returns 0 or a negative errno. */
int mt_procfs_search_maps(uint32_t pid, uint64_t address, MtMapsSearch *search);
