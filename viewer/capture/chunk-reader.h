/* Reads a capture's chunks by offset, through a small window. The file is read rather than mapped:
 * it may grow or be truncated meanwhile, and its pages must not count as the viewer's memory. */
#pragma once

#include "common/chunk.h"

#include <glib.h>

typedef struct MvSource MvSource;

/* Takes `fd`, which must be seekable. */
MvSource *mv_source_new(int fd);
void mv_source_free(MvSource *self);
int mv_source_fd(const MvSource *self);
guint64 mv_source_size(const MvSource *self);

/* Returns what mt_stream_read_header() does, or the negative errno of a failed read. */
int mv_source_read_header(MvSource *self);

/* Returns what mt_chunk_read() does, or the negative errno of a failed read. Advances `offset` on
 * success. The payload is valid until the next read. */
int mv_source_read_chunk(MvSource *self, guint64 *offset, MtChunk *out);

/* Decompresses a chunk. `out` is valid until the next call. Returns FALSE if it is damaged. */
gboolean mv_source_unpack(MvSource *self, const MtChunk *chunk, MtCursor *out);
