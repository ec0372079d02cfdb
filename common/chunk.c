#include "common/chunk.h"

#include "common/crc32.h"

#include <errno.h>

enum { CHECKSUM_BYTES = 4, REQUESTS_VERSION = 1 };

static void write_header(MtWriter *writer, unsigned version)
{
    mt_writer_bytes(writer, MT_STREAM_MAGIC, MT_STREAM_MAGIC_BYTES);
    mt_writer_varint(writer, version);
}

void mt_stream_write_header(MtWriter *writer)
{
    write_header(writer, MT_STREAM_VERSION);
}

void mt_stream_write_requests_header(MtWriter *writer)
{
    write_header(writer, REQUESTS_VERSION);
}

int mt_stream_read_header(MtCursor *input)
{
    size_t left = mt_cursor_left(input);
    size_t compared = left < MT_STREAM_MAGIC_BYTES ? left : MT_STREAM_MAGIC_BYTES;
    if (compared && memcmp(input->next, MT_STREAM_MAGIC, compared) != 0)
        return -EPROTO;
    if (left < MT_STREAM_HEADER_BYTES)
        return -EAGAIN;
    uint8_t version = input->next[MT_STREAM_MAGIC_BYTES];
    if (!version || version > MT_STREAM_VERSION)
        return version ? -EPROTONOSUPPORT : -EPROTO;
    input->next += MT_STREAM_HEADER_BYTES;
    return 0;
}

void mt_chunk_write(MtWriter *writer, const MtChunk *chunk)
{
    size_t start = writer->size;
    mt_writer_varint(writer, chunk->kind);
    mt_writer_varint(writer, chunk->codec);
    mt_writer_varint(writer, chunk->plain_bytes);
    mt_writer_varint(writer, chunk->payload_bytes);
    mt_writer_bytes(writer, chunk->payload, chunk->payload_bytes);
    uint32_t crc = mt_crc32(0, writer->data + start, writer->size - start);
    const uint8_t checksum[CHECKSUM_BYTES] = { crc, crc >> 8, crc >> 16, crc >> 24 };
    mt_writer_bytes(writer, checksum, sizeof checksum);
}

int mt_chunk_read(MtCursor *input, size_t limit_bytes, MtChunk *out)
{
    MtCursor cursor = *input;
    uint64_t kind = mt_cursor_varint(&cursor);
    uint64_t codec = mt_cursor_varint(&cursor);
    uint64_t plain_bytes = mt_cursor_varint(&cursor);
    uint64_t payload_bytes = mt_cursor_varint(&cursor);
    if (cursor.failed)
        return mt_cursor_left(input) < MT_MAX_CHUNK_HEADER_BYTES ? -EAGAIN : -EBADMSG;
    if (plain_bytes > limit_bytes || payload_bytes > limit_bytes)
        return -EMSGSIZE;
    if (codec == MT_CODEC_NONE && plain_bytes != payload_bytes)
        return -EBADMSG;

    const uint8_t *payload = mt_cursor_take(&cursor, payload_bytes).next;
    const uint8_t *sum = mt_cursor_take(&cursor, CHECKSUM_BYTES).next;
    if (cursor.failed)
        return -EAGAIN;
    uint32_t crc = sum[0] | (uint32_t)sum[1] << 8 | (uint32_t)sum[2] << 16 | (uint32_t)sum[3] << 24;
    if (crc != mt_crc32(0, input->next, (size_t)(sum - input->next)))
        return -EBADMSG;

    *out = (MtChunk){ kind, codec, (size_t)plain_bytes, payload, (size_t)payload_bytes };
    *input = cursor;
    return 0;
}
