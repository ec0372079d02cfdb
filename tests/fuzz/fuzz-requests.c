/* What a stranger can send to the collector's port, in pieces of any size. */
#include "collector/server/requests.h"

#include <errno.h>
#include <stdlib.h>

static void feed(const uint8_t *data, size_t size, size_t piece_bytes)
{
    MtRequests requests = { 0 };
    for (;;) {
        MtRecord request;
        int error = mt_requests_next(&requests, &request);
        if (!error) {
            MtCursor key = request.bytes[MT_HELLO_KEY];
            if (key.next &&
                (key.next < requests.buffer || key.end > requests.buffer + requests.size))
                abort();
            continue;
        }
        if (error != -EAGAIN || !size)
            return;
        size_t room;
        uint8_t *space = mt_requests_space(&requests, &room);
        if (!room)
            abort();
        size_t taken = size < piece_bytes ? size : piece_bytes;
        taken = taken < room ? taken : room;
        memcpy(space, data, taken);
        mt_requests_received(&requests, taken);
        data += taken;
        size -= taken;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1 || size > 2 * MT_MAX_REQUEST_BYTES)
        return 0;
    size_t piece_bytes = 1 + data[0] * 8U;
    feed(data + 1, size - 1, piece_bytes);

    /* The same bytes as the payload of sound chunks, which the fuzzer could not checksum. */
    uint8_t framed[8 * MT_MAX_REQUEST_BYTES];
    MtWriter writer = mt_writer(framed, sizeof framed);
    mt_stream_write_header(&writer);
    for (int copy = 0; copy < 3; copy++)
        mt_chunk_write(&writer,
                       &(MtChunk){ MT_CHUNK_RECORDS, MT_CODEC_NONE, size - 1, data + 1, size - 1 });
    feed(framed, writer.size, piece_bytes);
    return 0;
}
