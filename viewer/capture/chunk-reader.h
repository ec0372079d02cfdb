/* Reads a capture's chunks by offset, through a small window. The file is read rather than mapped:
 * it may grow or be truncated meanwhile, and its pages must not count as the viewer's memory. */
#pragma once

#include "common/chunk.h"

#include <glib.h>

typedef struct MvChunkReader MvChunkReader;

/* Takes `fd`, which must be seekable. */
MvChunkReader *mv_chunk_reader_new(int fd);
void mv_chunk_reader_free(MvChunkReader *self);
int mv_chunk_reader_fd(const MvChunkReader *self);
guint64 mv_chunk_reader_size(const MvChunkReader *self);

/* Returns what mt_stream_read_header() does, or the negative errno of a failed read. */
int mv_chunk_reader_read_header(MvChunkReader *self);

/* Returns what mt_chunk_read() does, or the negative errno of a failed read. Advances `offset` on
 * success. The payload is valid until the next read. */
int mv_chunk_reader_read_chunk(MvChunkReader *self, guint64 *offset, MtChunk *out);

/* Decompresses a chunk. `out` is valid until the next call. Returns FALSE if it is damaged. */
gboolean mv_chunk_reader_unpack(MvChunkReader *self, const MtChunk *chunk, MtCursor *out);
