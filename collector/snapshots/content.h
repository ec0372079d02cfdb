/* Writes a snapshot: a capture with totals, history and the latest scans, but no events. */
#pragma once

#include "collector/stream/stream.h"

/* To stay within `limit_bytes` it sums the lightest stacks, and leaves out the history of processes
 * that have exited normally. Returns the size, -EFBIG if even that is not enough, or another
 * negative errno. With an `fd` of -1 it only works out the size. */
int64_t mt_content_write(const MtStream *stream, int fd, MtReason reason, uint64_t limit_bytes);
