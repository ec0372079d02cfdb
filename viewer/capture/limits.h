/* The limits that a process can run into, and the room that it had under each over time. */
#pragma once

#include "common/format.h"

#include <glib.h>

/* In bytes, or else in what the kind counts. */
typedef struct {
    guint64 tick;
    MtLimitKind kind;
    guint64 group; /* Processes that share a control group's limit have the same. Otherwise 0. */
    guint64 most;
    guint64 room;
    guint64 profiler_bytes; /* What memtrace takes of it. */
} MvLimit;

/* `limits` holds MvLimit by time, and is thinned when there are many. A reading that is earlier
 * than the last is ignored. */
void mv_limits_add(GArray *limits, const MvLimit *limit);

/* All the limits as they were last read before `tick`, or else as they were first read. */
const MvLimit *mv_limits_before(const GArray *limits, guint64 tick, guint *count);
