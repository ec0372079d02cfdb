/* The stream's framing: its header, and checksummed chunks. Does no I/O and no compression. */
#pragma once

#include "common/cursor.h"
#include "common/format.h"
#include "common/writer.h"

enum { MT_MAX_CHUNK_HEADER_BYTES = 4 + 4 * MT_MAX_VARINT_BYTES };

typedef struct {
    uint64_t kind;          /* MtChunkKind, or one that a later version added. */
    uint64_t codec;         /* MtCodec */
    size_t plain_bytes;     /* The payload's size once it is decompressed. */
    const uint8_t *payload; /* Borrowed. */
    size_t payload_bytes;
} MtChunk;

void mt_stream_write_header(MtWriter *writer);

/* What a viewer sends has a version of its own, since a collector refuses one that is later than it
 * knows, and may have been running for days. */
void mt_stream_write_requests_header(MtWriter *writer);

/* Returns 0, -EAGAIN if more bytes are needed, -EPROTO if this is not a stream, or
 * -EPROTONOSUPPORT if a later format wrote it. Advances `input` only on success. */
int mt_stream_read_header(MtCursor *input);

/* Needs room for MT_MAX_CHUNK_HEADER_BYTES and the payload. */
void mt_chunk_write(MtWriter *writer, const MtChunk *chunk);

/* Returns 0, -EAGAIN if more bytes are needed, -EMSGSIZE if either size passes `limit_bytes`, or
 * -EBADMSG if the chunk is damaged. Advances `input` only on success. */
int mt_chunk_read(MtCursor *input, size_t limit_bytes, MtChunk *out);
