/* What all of this folder needs: texts for the user, and the kernel's small files.
 *
 * A function that can fail in a way that the user must hear of returns a *problem*: NULL, or a text
 * that is good until the next call of mt_perf_problem(). */
#pragma once

#include "common/writer.h"

typedef struct MtPerf MtPerf; /* See state.h. */

#define MT_COUNT(array) (sizeof(array) / sizeof *(array))

enum { MT_PROBLEM_BYTES = 384 };

/* An earlier problem may be among the arguments. */
__attribute__((format(printf, 1, 2), returns_nonnull)) const char *
mt_perf_problem(const char *format, ...);

#define MT_NO_MEMORY "the collector has reached its memory limit; MEMTRACE_MEMORY raises it"

/* Reads as much as fits of the file at a printf-style path, terminated and without a last newline.
 * Returns its length, or a negative errno. */
__attribute__((format(printf, 3, 4))) int mt_perf_read_text(char *out, size_t capacity,
                                                            const char *format, ...);

/* Returns /proc/sys/kernel/NAME, or `otherwise`. */
long mt_perf_sysctl(const char *name, long otherwise);

/* Parses a whole decimal number, or a hexadecimal one after 0x. */
bool mt_perf_parse_number(const char *text, uint64_t *out);

/* Reads `7` or `0-3` and the comma after it, and advances past them. */
bool mt_perf_read_range(const char **text, uint64_t *first, uint64_t *last);

/* Calls `visit` with each name in a folder, except hidden ones. Returns 0 or a negative errno. */
typedef void MtNameVisitor(void *context, const char *name);
__attribute__((format(printf, 3, 4))) int mt_perf_list_folder(MtNameVisitor *visit, void *context,
                                                              const char *format, ...);

/* Appends a length and then the text. */
void mt_perf_write_string(MtWriter *writer, const char *text);
