/* Sizes, rates and durations as people type them. Each is read as the device reads it (see
 * common/text.h), and also as memview prints it in the user's language. */
#pragma once

#include <glib.h>

/* "0", "64k", "1.5 MiB", "2MB", "1,048,576 bytes" */
gboolean mv_parse_size(const char *text, guint64 *bytes);

/* A size, which counts per hour, or one with a period: "1M/day", "64 B/s". */
gboolean mv_parse_rate(const char *text, guint64 *bytes_per_hour);

/* The same with a plain number in place of the size: "0", "10/h", "2 per min". */
gboolean mv_parse_count_rate(const char *text, guint64 *per_hour);

/* "2.5" (seconds), "90s", "2 hours", "1h30m", or as reports print times: "3:07", "2d 04:10:00".
 * Fails unless it is below `limit_ms`. */
gboolean mv_parse_duration(const char *text, guint64 limit_ms, guint64 *out_ms);

/* Whether it starts with a number like 1.500 or 1,500, which explains why it was refused. */
gboolean mv_is_ambiguous_number(const char *text);
