#include "common/noise.h"

#include <errno.h>

enum { HASH_BLOCK_BYTES = 64, LENGTH_BYTES = 2 };

static const MtCursor nothing = { 0 };

static MtCursor whole(const uint8_t *secret)
{
    return mt_cursor(secret, MT_SECRET_BYTES);
}

static MtCursor text_of(const char *text)
{
    return mt_cursor(text, strlen(text));
}

void mt_link_write_header(MtWriter *writer, MtLinkMessage message)
{
    mt_writer_bytes(writer, MT_STREAM_MAGIC, MT_STREAM_MAGIC_BYTES);
    mt_writer_bytes(writer, (const uint8_t[]){ MT_LINK_VERSION, message }, 2);
}

int mt_link_read_header(MtCursor *input)
{
    size_t left = mt_cursor_left(input);
    size_t compared = left < MT_STREAM_MAGIC_BYTES ? left : MT_STREAM_MAGIC_BYTES;
    if (compared && memcmp(input->next, MT_STREAM_MAGIC, compared) != 0)
        return -EPROTO;
    if (left > MT_STREAM_MAGIC_BYTES && input->next[MT_STREAM_MAGIC_BYTES] != MT_LINK_VERSION)
        return -EPROTONOSUPPORT;
    if (left < MT_LINK_HEADER_BYTES)
        return -EAGAIN;
    input->next += MT_LINK_HEADER_BYTES;
    return input->next[-1];
}

static void next_nonce(MtCipher *cipher, uint8_t nonce[MT_NONCE_BYTES])
{
    uint64_t count = cipher->count++;
    memset(nonce, 0, MT_NONCE_BYTES);
    for (size_t i = MT_NONCE_BYTES - sizeof count; i < MT_NONCE_BYTES; i++, count >>= 8)
        nonce[i] = (uint8_t)count;
}

static void seal(MtCipher *cipher, MtCursor extra, MtCursor plain, uint8_t *out)
{
    uint8_t nonce[MT_NONCE_BYTES];
    next_nonce(cipher, nonce);
    cipher->primitives->seal(cipher->key, nonce, extra, plain, out);
}

static bool unseal(MtCipher *cipher, MtCursor extra, MtCursor sealed, uint8_t *out)
{
    uint8_t nonce[MT_NONCE_BYTES];
    next_nonce(cipher, nonce);
    return cipher->primitives->open(cipher->key, nonce, extra, sealed, out);
}

static void hmac(const MtPrimitives *primitives, const uint8_t *key, MtCursor text, uint8_t *out)
{
    uint8_t pad[HASH_BLOCK_BYTES];
    for (size_t i = 0; i < sizeof pad; i++)
        pad[i] = (i < MT_SECRET_BYTES ? key[i] : 0) ^ 0x36;
    primitives->hash(mt_cursor(pad, sizeof pad), text, out);
    for (size_t i = 0; i < sizeof pad; i++)
        pad[i] ^= 0x36 ^ 0x5c;
    primitives->hash(mt_cursor(pad, sizeof pad), whole(out), out);
}

/* Noise's HKDF of the chaining key and `input`. */
static void derive(MtHandshake *handshake, MtCursor input, uint8_t *const *outputs, size_t count)
{
    uint8_t key[MT_SECRET_BYTES];
    uint8_t text[MT_SECRET_BYTES + 1];
    hmac(handshake->cipher.primitives, handshake->chain, input, key);
    for (size_t i = 0, size = 0; i < count; i++, size = MT_SECRET_BYTES) {
        text[size] = (uint8_t)(i + 1);
        hmac(handshake->cipher.primitives, key, mt_cursor(text, size + 1), text);
        memcpy(outputs[i], text, MT_SECRET_BYTES);
    }
}

static void mix_hash(MtHandshake *handshake, MtCursor input)
{
    handshake->cipher.primitives->hash(whole(handshake->hash), input, handshake->hash);
}

static void mix_key(MtHandshake *handshake, const uint8_t *input)
{
    derive(handshake, whole(input), (uint8_t *const[]){ handshake->chain, handshake->cipher.key },
           2);
    handshake->cipher.count = 0;
}

/* Everything up to the token "psk". The prologue is the header of an offer. */
static void start(MtHandshake *handshake, const MtPrimitives *primitives, const char *key)
{
    handshake->cipher = (MtCipher){ .primitives = primitives };
    primitives->hash(text_of("Noise_NNpsk0_25519_ChaChaPoly_SHA256"), nothing, handshake->hash);
    memcpy(handshake->chain, handshake->hash, MT_SECRET_BYTES);

    uint8_t bytes[MT_SECRET_BYTES];
    MtWriter prologue = mt_writer(bytes, sizeof bytes);
    mt_link_write_header(&prologue, MT_LINK_OFFER);
    mix_hash(handshake, mt_cursor(bytes, prologue.size));

    primitives->hash(text_of("memtrace key "), text_of(key), bytes);
    derive(handshake, whole(bytes),
           (uint8_t *const[]){ handshake->chain, bytes, handshake->cipher.key }, 3);
    mix_hash(handshake, whole(bytes));
}

/* The token "e". */
static void mix_point(MtHandshake *handshake, const uint8_t *point)
{
    mix_hash(handshake, whole(point));
    mix_key(handshake, point);
}

static void write_point(MtHandshake *handshake, uint8_t *message)
{
    static const uint8_t base[MT_SECRET_BYTES] = { 9 };
    handshake->cipher.primitives->multiply(handshake->secret, base, message);
    mix_point(handshake, message);
}

/* The token "ee". */
static bool mix_exchange(MtHandshake *handshake, const uint8_t *point)
{
    uint8_t shared[MT_SECRET_BYTES] = { 0 };
    bool is_sound = handshake->cipher.primitives->multiply(handshake->secret, point, shared);
    mix_key(handshake, shared);
    return is_sound;
}

/* Both messages have an empty payload, of which only the tag is left. */
static void write_tag(MtHandshake *handshake, uint8_t *message)
{
    seal(&handshake->cipher, whole(handshake->hash), nothing, &message[MT_SECRET_BYTES]);
    mix_hash(handshake, mt_cursor(&message[MT_SECRET_BYTES], MT_TAG_BYTES));
}

static bool check_tag(MtHandshake *handshake, const uint8_t *message)
{
    MtCursor tag = mt_cursor(&message[MT_SECRET_BYTES], MT_TAG_BYTES);
    bool is_sound = unseal(&handshake->cipher, whole(handshake->hash), tag, &(uint8_t){ 0 });
    mix_hash(handshake, tag);
    return is_sound;
}

static void split(MtHandshake *handshake, MtCipher *from_viewer, MtCipher *from_collector)
{
    *from_viewer = *from_collector = (MtCipher){ .primitives = handshake->cipher.primitives };
    derive(handshake, nothing, (uint8_t *const[]){ from_viewer->key, from_collector->key }, 2);
    memset(handshake, 0, sizeof *handshake);
    /* This keeps the compiler from dropping the wipe as a dead store. */
    __asm__ volatile("" : : "r"(handshake) : "memory");
}

void mt_handshake_offer(MtHandshake *handshake, const MtPrimitives *primitives, const char *key,
                        uint8_t *offer)
{
    start(handshake, primitives, key);
    write_point(handshake, offer);
    write_tag(handshake, offer);
}

bool mt_handshake_finish(MtHandshake *handshake, const uint8_t *answer, MtCiphers *out)
{
    mix_point(handshake, answer);
    bool is_sound = mix_exchange(handshake, answer) && check_tag(handshake, answer);
    split(handshake, &out->sending, &out->receiving);
    return is_sound;
}

bool mt_handshake_check(MtHandshake *handshake, const MtPrimitives *primitives, const char *key,
                        const uint8_t *offer)
{
    start(handshake, primitives, key);
    mix_point(handshake, offer);
    return check_tag(handshake, offer);
}

bool mt_handshake_answer(MtHandshake *handshake, const uint8_t *offer, uint8_t *answer,
                         MtCiphers *out)
{
    write_point(handshake, answer);
    bool is_sound = mix_exchange(handshake, offer);
    write_tag(handshake, answer);
    split(handshake, &out->receiving, &out->sending);
    return is_sound;
}

/* The length is a message of its own. Were it in the clear, an altered one would leave the reader
 * waiting for bytes that never come. */
size_t mt_frame_seal(MtCipher *cipher, MtCursor plain, uint8_t *out)
{
    size_t size = mt_cursor_left(&plain);
    const uint8_t length[LENGTH_BYTES] = { size >> 8, size };
    seal(cipher, nothing, mt_cursor(length, sizeof length), out);
    seal(cipher, nothing, plain, &out[LENGTH_BYTES + MT_TAG_BYTES]);
    return size + MT_FRAME_OVERHEAD_BYTES;
}

static int open_message(MtCipher *cipher, MtCursor *input, size_t plain_bytes, uint8_t *out)
{
    if (mt_cursor_left(input) < plain_bytes + MT_TAG_BYTES)
        return -EAGAIN;
    MtCursor sealed = mt_cursor_take(input, plain_bytes + MT_TAG_BYTES);
    return unseal(cipher, nothing, sealed, out) ? 0 : -EBADMSG;
}

int mt_frame_open(MtCipher *cipher, MtCursor *input, MtWriter *out)
{
    if (!cipher->length_bytes) {
        uint8_t length[LENGTH_BYTES];
        int error = open_message(cipher, input, sizeof length, length);
        if (error)
            return error;
        cipher->length_bytes = (size_t)length[0] << 8 | length[1];
    }
    if (!cipher->length_bytes || cipher->length_bytes > mt_writer_room(out))
        return -EBADMSG;
    int error = open_message(cipher, input, cipher->length_bytes, &out->data[out->size]);
    if (!error) {
        out->size += cipher->length_bytes;
        cipher->length_bytes = 0;
    }
    return error;
}
