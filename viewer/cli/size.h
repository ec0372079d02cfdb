/* Sizes and rates as people type them. Every unit is a power of 1,024. */
#pragma once

#include <glib.h>

/* "0", "64k", "1.5 MiB", "2MB", "1,048,576 bytes" */
gboolean mv_parse_size(const char *text, guint64 *bytes);

/* A size, which counts per hour, or one with a period: "1M/day", "64 B/s". */
gboolean mv_parse_rate(const char *text, guint64 *bytes_per_hour);

/* The same with a plain number in place of the size: "0", "10/h", "2 per min". */
gboolean mv_parse_count_rate(const char *text, guint64 *per_hour);
