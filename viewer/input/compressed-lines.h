/* Reads a plain, gzip or zstd file line by line, in a fixed amount of memory. */
#pragma once

#include <gio/gio.h>

enum { MV_MAX_LINE_BYTES = 1 << 20 };

typedef struct MvLines MvLines;

/* Borrows `fd`, and reads it from its start without moving its offset. */
MvLines *mv_lines_new(int fd);
void mv_lines_free(MvLines *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvLines, mv_lines_free)

/* The next whole line, without its newline and valid until the next call. Returns NULL at the end,
 * and also on damage, which sets `error`. */
const char *mv_lines_next(MvLines *self, GError **error);

/* How much of the file has been read. */
guint64 mv_lines_offset(const MvLines *self);
