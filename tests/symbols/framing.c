#include "tests/symbols/framing.h"

void append_header(GByteArray *stream)
{
    guint8 bytes[MT_STREAM_HEADER_BYTES];
    MtWriter writer = mt_writer(bytes, sizeof bytes);
    mt_stream_write_header(&writer);
    g_byte_array_append(stream, bytes, writer.size);
}

void append_chunk(GByteArray *stream, guint kind, MtCursor payload)
{
    guint8 bytes[MT_MAX_CHUNK_HEADER_BYTES + G_MAXUINT8];
    MtWriter writer = mt_writer(bytes, sizeof bytes);
    gsize size = mt_cursor_left(&payload);
    mt_chunk_write(&writer, &(MtChunk){ kind, MT_CODEC_NONE, size, payload.next, size });
    g_byte_array_append(stream, bytes, writer.size);
}

void append_chunks(GByteArray *stream, MtCursor input)
{
    while (mt_cursor_left(&input) >= 2) {
        const guint8 *head = mt_cursor_take(&input, 2).next;
        append_chunk(stream, head[0] & 31,
                     mt_cursor_take(&input, MIN(head[1], mt_cursor_left(&input))));
    }
}
