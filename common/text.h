/* Builds and parses short texts. It uses no stdio, locale or errno, so the shim can call it. */
#pragma once

#include "common/writer.h"

/* Appends as much as fits, and keeps the buffer terminated. */
void mt_text_add(MtWriter *text, const char *string);

/* The same for each of the strings, up to a NULL. */
__attribute__((sentinel)) void mt_text_join(MtWriter *text, ...);

void mt_text_number(MtWriter *text, uint64_t value, unsigned base);

/* Copies as much as fits, always terminated. */
void mt_text_copy(char *out, size_t capacity, const char *string);

/* Reads digits in base 10 or 16 and advances past them. False if there are none, or too many. */
bool mt_text_read_number(const char **text, unsigned base, uint64_t *out);

/* Sizes, rates and durations, as every part of memtrace reads them. Each function parses a whole
 * string, ignores case and white space around numbers and units, and returns false if the string
 * is not one of its kind or is too large. */

/* "4096", "64k", "1.5 MiB", "2MB", "1,048,576 bytes". Every unit is a power of 1,024. The result is
 * rounded down, and is below 2^63. A fraction of a byte is refused, and so are "1.000" and
 * "1,500M", which other languages read differently. */
bool mt_text_parse_size(const char *text, uint64_t *out);

/* A size and a period: "1M/day", "64 B/s", "5k per minute". A size alone counts per hour. */
bool mt_text_parse_rate(const char *text, uint64_t *out_per_hour);

/* "2.5" (seconds), "250ms", "2 hours", "1h30m", or as reports print times: "3:07", "2d 04:10:00".
 * The result is rounded to the nearest millisecond. */
bool mt_text_parse_duration(const char *text, uint64_t *out_ms);

/* FNV-1a. Start with `hash` 0; pass the result back in to continue. */
uint64_t mt_hash_bytes(uint64_t hash, const void *data, size_t size);
