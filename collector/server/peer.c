#include "collector/server/peer.h"

#include "collector/crypto/primitives.h"

#include <errno.h>

enum { OFFER_BYTES = MT_LINK_HEADER_BYTES + MT_HANDSHAKE_BYTES };

uint8_t *mt_peer_space(MtPeer *peer, size_t *room)
{
    *room = sizeof peer->inbox - peer->inbox_bytes;
    return &peer->inbox[peer->inbox_bytes];
}

void mt_peer_received(MtPeer *peer, size_t size)
{
    peer->inbox_bytes += size;
}

static void discard(MtPeer *peer, size_t size)
{
    peer->inbox_bytes -= size;
    memmove(peer->inbox, &peer->inbox[size], peer->inbox_bytes);
}

static int read_opening(MtPeer *peer)
{
    MtCursor input = mt_cursor(peer->inbox, peer->inbox_bytes);
    int message = mt_link_read_header(&input);
    if (message == -EPROTONOSUPPORT && peer->is_trusted && mt_stream_read_header(&input) == 0) {
        peer->state = MT_PEER_CLEAR;
        return 0;
    }
    if (message != MT_LINK_OFFER)
        return message < 0 ? message : -EPROTO;
    if (peer->inbox_bytes < OFFER_BYTES)
        return -EAGAIN;
    peer->state = MT_PEER_OFFERING;
    return 0;
}

/* Moves some of the inbox to the parser of requests. */
static int pass_on(MtPeer *peer)
{
    size_t room;
    uint8_t *space = mt_requests_space(&peer->requests, &room);
    MtWriter text = mt_writer(space, room < MT_MAX_REQUEST_BYTES ? room : MT_MAX_REQUEST_BYTES);
    MtCursor input = mt_cursor(peer->inbox, peer->inbox_bytes);
    int error;
    if (peer->state == MT_PEER_SEALED) {
        error = mt_frame_open(&peer->ciphers.receiving, &input, &text);
    } else {
        size_t size = peer->inbox_bytes < text.capacity ? peer->inbox_bytes : text.capacity;
        mt_writer_bytes(&text, mt_cursor_take(&input, size).next, size);
        error = size ? 0 : -EAGAIN;
    }
    mt_requests_received(&peer->requests, text.size);
    discard(peer, (size_t)(input.next - peer->inbox));
    return error;
}

int mt_peer_next(MtPeer *peer, MtRecord *out)
{
    int error = peer->state == MT_PEER_NEW ? read_opening(peer) : 0;
    if (peer->state == MT_PEER_OFFERING)
        return -EINPROGRESS;
    while (!error && (error = mt_requests_next(&peer->requests, out)) == -EAGAIN)
        error = pass_on(peer);
    return error;
}

MtLinkMessage mt_peer_answer(MtPeer *peer, MtHandshake *handshake, const char *key, uint8_t *answer)
{
    const uint8_t *offer = &peer->inbox[MT_LINK_HEADER_BYTES];
    /* A viewer cannot tell that its command ends in `memtraced --stdio`, where it needs no key. */
    if (!mt_handshake_check(handshake, &mt_device_primitives, key, offer) &&
        !(peer->is_trusted &&
          mt_handshake_check(handshake, &mt_device_primitives, MT_NO_KEY, offer)))
        return peer->is_trusted || strcmp(key, MT_NO_KEY) == 0 ? MT_LINK_HAS_NO_KEY
                                                               : MT_LINK_WRONG_KEY;
    if (!mt_handshake_answer(handshake, offer, answer, &peer->ciphers))
        return MT_LINK_WRONG_KEY;
    discard(peer, OFFER_BYTES);
    peer->state = MT_PEER_SEALED;
    return MT_LINK_ANSWER;
}
