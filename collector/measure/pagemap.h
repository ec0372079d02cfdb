/* Counts pages in /proc/PID/pagemap. Reading it brings no page in, and pauses nobody. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Adds to `*bytes` what is resident or swapped of these whole pages. Those that a file or shared
 * memory backs count only with `counts_shared`. Returns false once the process is gone. */
bool mt_pagemap_count(int fd, uint64_t start, uint64_t end, bool counts_shared, uint64_t *bytes);
