/* What can be sent to the collector's port, in pieces of any size: by a stranger, by its own user,
 * and by a viewer that has the key. */
#include "collector/crypto/primitives.h"
#include "collector/server/peer.h"

#include <errno.h>
#include <stdlib.h>

#define KEY "key"

/* Returns how many requests it has found. */
static unsigned feed(MtPeer *peer, MtCursor input, size_t piece_bytes)
{
    for (unsigned count = 0;;) {
        MtRecord request;
        uint8_t answer[MT_HANDSHAKE_BYTES];
        int error = mt_peer_next(peer, &request);
        if (!error) {
            MtCursor label = request.bytes[MT_ASK_MARK_LABEL];
            const MtRequests *requests = &peer->requests;
            if (label.next &&
                (label.next < requests->buffer || label.end > requests->buffer + requests->size))
                abort();
            count++;
        } else if (error == -EINPROGRESS) {
            if (mt_peer_answer(peer, &(MtHandshake){ .secret = { 1 } }, KEY, answer) !=
                MT_LINK_ANSWER)
                return count;
        } else if (error != -EAGAIN || !mt_cursor_left(&input)) {
            return count;
        } else {
            size_t room;
            uint8_t *space = mt_peer_space(peer, &room);
            if (!room)
                abort();
            size_t size =
                mt_cursor_left(&input) < piece_bytes ? mt_cursor_left(&input) : piece_bytes;
            size = size < room ? size : room;
            memcpy(space, mt_cursor_take(&input, size).next, size);
            mt_peer_received(peer, size);
        }
    }
}

/* A handshake is slow, so one serves every input. */
static MtPeer answered;
static MtCiphers viewer;

int LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
    MtHandshake handshake = { .secret = { 2 } };
    MtWriter offer = mt_writer(answered.inbox, sizeof answered.inbox);
    mt_link_write_header(&offer, MT_LINK_OFFER);
    mt_handshake_offer(&handshake, &mt_device_primitives, KEY, &offer.data[offer.size]);
    mt_peer_received(&answered, offer.size + MT_HANDSHAKE_BYTES);
    uint8_t answer[MT_HANDSHAKE_BYTES];
    if (mt_peer_answer(&answered, &(MtHandshake){ .secret = { 1 } }, KEY, answer) !=
            MT_LINK_ANSWER ||
        !mt_handshake_finish(&handshake, answer, &viewer))
        abort();
    return 0;
}

static void feed_sealed(MtCursor text, size_t piece_bytes)
{
    uint8_t frames[16 * MT_MAX_REQUEST_BYTES];
    size_t size = 0;
    MtCipher cipher = viewer.sending;
    for (size_t left; (left = mt_cursor_left(&text)) > 0;) {
        MtCursor part = mt_cursor_take(&text, left < piece_bytes ? left : piece_bytes);
        size += mt_frame_seal(&cipher, part, &frames[size]);
    }
    MtPeer peer = answered;
    feed(&peer, mt_cursor(frames, size), piece_bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1 || size > 2 * MT_MAX_REQUEST_BYTES)
        return 0;
    size_t piece_bytes = 1 + data[0] * 8U;
    MtCursor input = mt_cursor(data + 1, size - 1);
    MtPeer replayed = answered;
    if (feed(&(MtPeer){ .is_trusted = false }, input, piece_bytes) ||
        feed(&replayed, input, piece_bytes))
        abort();
    feed(&(MtPeer){ .is_trusted = true }, input, piece_bytes);

    /* The same bytes as the payload of sound chunks, which the fuzzer could not checksum. */
    uint8_t framed[8 * MT_MAX_REQUEST_BYTES];
    MtWriter writer = mt_writer(framed, sizeof framed);
    mt_stream_write_header(&writer);
    for (int copy = 0; copy < 3; copy++)
        mt_chunk_write(&writer,
                       &(MtChunk){ MT_CHUNK_RECORDS, MT_CODEC_NONE, size - 1, data + 1, size - 1 });
    if (feed(&(MtPeer){ .is_trusted = false }, mt_cursor(framed, writer.size), piece_bytes))
        abort();
    feed(&(MtPeer){ .is_trusted = true }, mt_cursor(framed, writer.size), piece_bytes);
    feed_sealed(mt_cursor(framed, writer.size), 64 + piece_bytes);
    return 0;
}
