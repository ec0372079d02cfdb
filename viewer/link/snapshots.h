/* Names for a device's snapshots. */
#pragma once

#include "viewer/link/device-files.h"

/* For people, translated. */
const char *mv_snapshot_describe_reason(const MvSnapshot *self);

/* As in JSON: "timer", "low_memory" and so on. */
const char *mv_snapshot_reason_name(guint64 reason);

/* In local time, or NULL if the device's clock was absurd. */
GDateTime *mv_snapshot_dup_time(const MvSnapshot *self);

/* A name to save it under, such as "run3-20261225-031205-death-5be1.memtrace". It has none of the
 * device's text. */
char *mv_snapshot_dup_file_name(const MvSnapshot *self);
