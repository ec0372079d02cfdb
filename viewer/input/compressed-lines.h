/* Reads a plain, gzip or zstd file line by line, in a fixed amount of memory. */
#pragma once

#include <gio/gio.h>

enum { MV_MAX_LINE_BYTES = 1 << 20 };

typedef struct MvCompressedLines MvCompressedLines;

/* Borrows `fd`, and reads it from its start without moving its offset. */
MvCompressedLines *mv_compressed_lines_new(int fd);
void mv_compressed_lines_free(MvCompressedLines *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvCompressedLines, mv_compressed_lines_free)

/* The next whole line, without its newline and valid until the next call. Returns NULL at the end,
 * and also on damage, which sets `error`. */
const char *mv_compressed_lines_next(MvCompressedLines *self, GError **error);

/* How much of the file has been read. */
guint64 mv_compressed_lines_offset(const MvCompressedLines *self);
