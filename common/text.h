/* Building and parsing short texts without stdio, locales or errno, so that the shim can. */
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

/* Parses a whole string such as 4096, 64k, 1.5M or 2MiB. Units are powers of 1024. */
bool mt_text_parse_size(const char *text, uint64_t *out);

/* Parses a whole string such as 250ms, 90s, 1.5m, 2h or 1d. A number alone is seconds. */
bool mt_text_parse_duration(const char *text, uint64_t *out_ms);

/* FNV-1a. Start with `hash` 0; pass the result back in to continue. */
uint64_t mt_hash_bytes(uint64_t hash, const void *data, size_t size);
