/* Turns heaptrack's files, plain or compressed, into captures. Memory follows the number of
 * distinct stacks and sizes, and not the length of the run. */
#pragma once

#include <gio/gio.h>

/* Whether the file begins like one. */
gboolean mv_heaptrack_detect(int fd);

/* Borrows `fd`, and returns a nameless file, or -1. What comes before any damage is kept, and the
 * capture tells of it. `path` is for messages, and may have the pid. */
int mv_heaptrack_convert(int fd, const char *path, GError **error);
