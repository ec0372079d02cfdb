/* Sets aside the capture of an earlier run, so that a restart cannot destroy the record of a death.
 * FILE is moved to one of three names, each of which may have an older half with ".1" after it:
 *
 *     FILE.death        the first run with a death; it stays until the user removes it
 *     FILE.later-death  another, until one comes that lasted as long, or at least an hour
 *     FILE.previous     the latest of all other runs
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The caller holds the lock of `path`. Returns 0 or a negative errno. */
int mt_earlier_run_set_aside(const char *path);

/* The file's offset is just after its end chunk. Puts a death chunk before that, and returns the
 * bytes that were added, or a negative errno. */
ssize_t mt_earlier_run_note_death(int fd);
