/* The capture file. Problems are reported as notices. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Locks the file, and only then empties it. */
bool mt_output_open(const char *path, uint64_t limit_bytes);

/* Whether there is a file that can still be written, and whether there was one that cannot. */
bool mt_output_is_open(void);
bool mt_output_has_failed(void);

/* Writes what has been flushed. With `complete`, it marks the file so for the time being. */
void mt_output_write(bool complete);

bool mt_output_looks_complete(void);
void mt_output_close(void);

/* Whether it has reached half of its limit, at which the next write starts a new file. */
bool mt_output_is_full(void);
