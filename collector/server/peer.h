/* The other end of a viewer's connection: its handshake, and then its requests. The bytes come from
 * the network, so they are held in a fixed buffer and refused at the first wrong one. Does no I/O.
 */
#pragma once

#include "collector/server/requests.h"
#include "common/noise.h"

typedef enum {
    MT_PEER_NEW,
    MT_PEER_OFFERING, /* It waits for mt_peer_answer(). */
    MT_PEER_SEALED,
    MT_PEER_CLEAR, /* Only a trusted peer may skip the handshake. */
} MtPeerState;

/* It starts as zeros, but for `is_trusted`. */
typedef struct {
    bool is_trusted; /* The kernel says that it is the collector's own user, or root. */
    MtPeerState state;
    uint8_t inbox[MT_FRAME_OVERHEAD_BYTES + MT_MAX_REQUEST_BYTES];
    size_t inbox_bytes;
    MtCiphers ciphers;
    MtRequests requests;
} MtPeer;

/* Where to put new bytes, after mt_peer_next() has returned -EAGAIN. There is always room. */
uint8_t *mt_peer_space(MtPeer *peer, size_t *room);
void mt_peer_received(MtPeer *peer, size_t size);

/* Returns 0, -EAGAIN if more bytes are needed, -EINPROGRESS while an offer waits for its answer,
 * -EPROTONOSUPPORT for a viewer of another version, or another negative errno for bad input. The
 * record borrows from `peer` until the next call. */
int mt_peer_next(MtPeer *peer, MtRecord *out);

/* Returns MT_LINK_ANSWER and fills `answer`, which has MT_HANDSHAKE_BYTES, or returns a refusal.
 * `handshake` has a fresh secret. */
MtLinkMessage mt_peer_answer(MtPeer *peer, MtHandshake *handshake, const char *key,
                             uint8_t *answer);
