#include "collector/server/requests.h"

#include <errno.h>

uint8_t *mt_requests_space(MtRequests *requests, size_t *room)
{
    requests->size -= requests->parsed;
    memmove(requests->buffer, &requests->buffer[requests->parsed], requests->size);
    requests->parsed = 0;
    *room = sizeof requests->buffer - requests->size;
    return &requests->buffer[requests->size];
}

void mt_requests_received(MtRequests *requests, size_t size)
{
    requests->size += size;
}

static int read_chunk(MtRequests *requests)
{
    MtCursor input =
        mt_cursor(&requests->buffer[requests->parsed], requests->size - requests->parsed);
    MtChunk chunk = { 0 };
    int error = requests->has_header ? mt_chunk_read(&input, MT_MAX_REQUEST_BYTES, &chunk)
                                     : mt_stream_read_header(&input);
    if (error)
        return error;
    requests->has_header = true;
    requests->parsed = (size_t)(input.next - requests->buffer);
    if (chunk.kind == MT_CHUNK_RECORDS)
        requests->records = mt_cursor(chunk.payload, chunk.payload_bytes);
    return chunk.codec == MT_CODEC_NONE ? 0 : -EPROTO;
}

int mt_requests_next(MtRequests *requests, MtRecord *out)
{
    while (!mt_cursor_left(&requests->records)) {
        int error = read_chunk(requests);
        if (error)
            return error;
    }
    return mt_record_read(&requests->records, out);
}
