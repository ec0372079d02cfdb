/* The link's handshake, Noise_NNpsk0_25519_ChaChaPoly_SHA256, and the frames that follow it. Both
 * sides prove that they know the key without sending it. Does no I/O, and draws no random numbers.
 * The bytes are described in docs/internals/stream-format.md. */
#pragma once

#include "common/cursor.h"
#include "common/format.h"
#include "common/writer.h"

/* The key of a collector that has none. Its link is encrypted, but proves nothing. */
#define MT_NO_KEY "none"

enum {
    MT_SECRET_BYTES = 32, /* Also the size of a hash, and of a point on the curve. */
    MT_NONCE_BYTES = 12,
    MT_TAG_BYTES = 16,
    MT_HANDSHAKE_BYTES = MT_SECRET_BYTES + MT_TAG_BYTES, /* Of each of its two messages. */

    /* It stands where a stream has its version, so an older memview asks to be updated. */
    MT_LINK_VERSION = 64,
    MT_LINK_HEADER_BYTES = MT_STREAM_HEADER_BYTES + 1,

    MT_MAX_FRAME_BYTES = 8192,
    MT_FRAME_OVERHEAD_BYTES = 2 + 2 * MT_TAG_BYTES,
};

/* The last byte of a link's header. The first two are followed by a message of the handshake. The
 * others are refusals, which nothing authenticates: they only choose the words of an error. */
typedef enum {
    MT_LINK_OFFER,
    MT_LINK_ANSWER,
    MT_LINK_WRONG_KEY,
    MT_LINK_HAS_NO_KEY,
    MT_LINK_IS_FULL,
    MT_LINK_OTHER_VERSION,
} MtLinkMessage;

/* The device brings its own, and the desktop takes them from a library. */
typedef struct {
    /* SHA-256 of the two parts, joined. `out` may be one of them. */
    void (*hash)(MtCursor first, MtCursor second, uint8_t *out);
    /* X25519. Returns false if the result is zero. */
    bool (*multiply)(const uint8_t *secret, const uint8_t *point, uint8_t *out);
    /* ChaCha20-Poly1305. `extra` is authenticated, but not sent. The tag follows the text. */
    void (*seal)(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor plain,
                 uint8_t *out);
    /* `sealed` has at least a tag. If it returns false, `out` must not be used. */
    bool (*open)(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor sealed,
                 uint8_t *out);
} MtPrimitives;

/* One direction of a link. */
typedef struct {
    const MtPrimitives *primitives;
    uint8_t key[MT_SECRET_BYTES];
    uint64_t count;      /* Of the messages so far, which is the next one's nonce. */
    size_t length_bytes; /* Of a frame whose length has been read, and its text not yet. */
} MtCipher;

typedef struct {
    MtCipher sending;
    MtCipher receiving;
} MtCiphers;

/* Set `secret` to fresh random bytes before each handshake. */
typedef struct {
    uint8_t secret[MT_SECRET_BYTES];
    uint8_t chain[MT_SECRET_BYTES];
    uint8_t hash[MT_SECRET_BYTES];
    MtCipher cipher;
} MtHandshake;

void mt_link_write_header(MtWriter *writer, MtLinkMessage message);

/* Returns an MtLinkMessage, -EAGAIN if more bytes are needed, -EPROTO if this is not memtrace, or
 * -EPROTONOSUPPORT for a clear stream or another version. Advances `input` only on success. */
int mt_link_read_header(MtCursor *input);

/* The viewer's side. Each message has MT_HANDSHAKE_BYTES. Finishing wipes `handshake`, and returns
 * false unless the answer was made for this offer with the same key. */
void mt_handshake_offer(MtHandshake *handshake, const MtPrimitives *primitives, const char *key,
                        uint8_t *offer);
bool mt_handshake_finish(MtHandshake *handshake, const uint8_t *answer, MtCiphers *out);

/* The collector's side. The check is cheap, and says whether the offer was made with `key`. Anyone
 * can replay an offer, so only the first frame proves that its sender has the key. Answering wipes
 * `handshake`, and returns false if the offer's point is useless. */
bool mt_handshake_check(MtHandshake *handshake, const MtPrimitives *primitives, const char *key,
                        const uint8_t *offer);
bool mt_handshake_answer(MtHandshake *handshake, const uint8_t *offer, uint8_t *answer,
                         MtCiphers *out);

/* `plain` has 1 to MT_MAX_FRAME_BYTES, and `out` has room for MT_FRAME_OVERHEAD_BYTES more. Returns
 * the frame's size. */
size_t mt_frame_seal(MtCipher *cipher, MtCursor plain, uint8_t *out);

/* Appends the text of one frame to `out`, and advances `input` over what it has used. Returns 0,
 * -EAGAIN if more bytes are needed, or -EBADMSG if the frame is altered, out of order or too large
 * for `out`. After that error the link must be closed. */
int mt_frame_open(MtCipher *cipher, MtCursor *input, MtWriter *out);
