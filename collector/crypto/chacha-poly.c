/* ChaCha20-Poly1305, as in RFC 8439. */
#include "collector/crypto/primitives.h"
#include "collector/crypto/words.h"

enum {
    BLOCK_WORDS = 16,
    BLOCK_BYTES = 4 * BLOCK_WORDS,
    KEY_AT = 4,
    COUNTER_AT = 12,
    NONCE_AT = 13
};

#define QUARTER_ROUND(x, a, b, c, d)                       \
    do {                                                   \
        (x)[a] += (x)[b];                                  \
        (x)[d] = mt_word_rotate_left((x)[d] ^ (x)[a], 16); \
        (x)[c] += (x)[d];                                  \
        (x)[b] = mt_word_rotate_left((x)[b] ^ (x)[c], 12); \
        (x)[a] += (x)[b];                                  \
        (x)[d] = mt_word_rotate_left((x)[d] ^ (x)[a], 8);  \
        (x)[c] += (x)[d];                                  \
        (x)[b] = mt_word_rotate_left((x)[b] ^ (x)[c], 7);  \
    } while (0)

/* Gives the next block of the key stream. */
static void next_block(uint32_t state[BLOCK_WORDS], uint32_t out[BLOCK_WORDS])
{
    uint32_t x[BLOCK_WORDS];
    memcpy(x, state, sizeof x);
    for (unsigned round = 0; round < 20; round += 2) {
        QUARTER_ROUND(x, 0, 4, 8, 12);
        QUARTER_ROUND(x, 1, 5, 9, 13);
        QUARTER_ROUND(x, 2, 6, 10, 14);
        QUARTER_ROUND(x, 3, 7, 11, 15);
        QUARTER_ROUND(x, 0, 5, 10, 15);
        QUARTER_ROUND(x, 1, 6, 11, 12);
        QUARTER_ROUND(x, 2, 7, 8, 13);
        QUARTER_ROUND(x, 3, 4, 9, 14);
    }
    for (size_t i = 0; i < BLOCK_WORDS; i++)
        out[i] = x[i] + state[i];
    state[COUNTER_AT]++;
}

/* The first block is not used for the text: it is the key of the tag. */
static void start(uint32_t state[BLOCK_WORDS], const uint8_t *key, const uint8_t *nonce,
                  uint32_t tag_key[BLOCK_WORDS])
{
    for (size_t i = 0; i < KEY_AT; i++)
        state[i] = mt_word_load((const uint8_t *)&"expand 32-byte k"[4 * i]);
    for (size_t i = KEY_AT; i < COUNTER_AT; i++)
        state[i] = mt_word_load(&key[4 * (i - KEY_AT)]);
    state[COUNTER_AT] = 0;
    for (size_t i = NONCE_AT; i < BLOCK_WORDS; i++)
        state[i] = mt_word_load(&nonce[4 * (i - NONCE_AT)]);
    next_block(state, tag_key);
}

static void apply_stream(uint32_t state[BLOCK_WORDS], const uint8_t *in, size_t size, uint8_t *out)
{
    uint32_t stream[BLOCK_WORDS];
    for (; size >= BLOCK_BYTES; size -= BLOCK_BYTES) {
        next_block(state, stream);
        for (size_t i = 0; i < BLOCK_WORDS; i++, in += 4, out += 4)
            mt_word_store(out, mt_word_load(in) ^ stream[i]);
    }
    if (size)
        next_block(state, stream);
    for (size_t i = 0; i < size; i++)
        out[i] = in[i] ^ (uint8_t)(stream[i / 4] >> i % 4 * 8);
}

/* Poly1305's numbers modulo 2^130 - 5, least significant word first. */
typedef struct {
    uint32_t r[4];
    uint32_t sum[5]; /* Its last word is at most 4. */
} Poly;

static uint64_t times(uint32_t a, uint32_t b)
{
    return (uint64_t)a * b;
}

/* sum = (sum + 2^128 + block) * r. What passes 2^128 is multiplied by 5/4 and comes back in at the
 * bottom, which is exact since the upper words of r are multiples of 4. */
static void add_block(Poly *poly, const uint8_t *block)
{
    const uint32_t *r = poly->r;
    uint32_t h[5];
    uint64_t carry = 0;
    for (size_t i = 0; i < 4; i++, carry >>= 32) {
        carry += (uint64_t)poly->sum[i] + mt_word_load(&block[4 * i]);
        h[i] = (uint32_t)carry;
    }
    h[4] = poly->sum[4] + (uint32_t)carry + 1;

    uint32_t s1 = r[1] + r[1] / 4, s2 = r[2] + r[2] / 4, s3 = r[3] + r[3] / 4;
    uint64_t d0 = times(h[0], r[0]) + times(h[1], s3) + times(h[2], s2) + times(h[3], s1);
    uint64_t d1 =
        times(h[0], r[1]) + times(h[1], r[0]) + times(h[2], s3) + times(h[3], s2) + times(h[4], s1);
    uint64_t d2 = times(h[0], r[2]) + times(h[1], r[1]) + times(h[2], r[0]) + times(h[3], s3) +
                  times(h[4], s2);
    uint64_t d3 = times(h[0], r[3]) + times(h[1], r[2]) + times(h[2], r[1]) + times(h[3], r[0]) +
                  times(h[4], s3);

    uint32_t top = h[4] * r[0] + (uint32_t)(d3 >> 32);
    d0 += times(top / 4, 5);
    d1 += d0 >> 32;
    d2 += d1 >> 32;
    d3 = (uint32_t)d3 + (d2 >> 32);
    poly->sum[0] = (uint32_t)d0;
    poly->sum[1] = (uint32_t)d1;
    poly->sum[2] = (uint32_t)d2;
    poly->sum[3] = (uint32_t)d3;
    poly->sum[4] = top % 4 + (uint32_t)(d3 >> 32);
}

static void add_padded(Poly *poly, MtCursor text)
{
    for (; mt_cursor_left(&text) >= MT_TAG_BYTES; text.next += MT_TAG_BYTES)
        add_block(poly, text.next);
    if (mt_cursor_left(&text)) {
        uint8_t last[MT_TAG_BYTES] = { 0 };
        memcpy(last, text.next, mt_cursor_left(&text));
        add_block(poly, last);
    }
}

static void make_tag(const uint32_t key[BLOCK_WORDS], MtCursor extra, MtCursor text, uint8_t *out)
{
    Poly poly = { .r = { key[0] & 0x0fffffff, key[1] & 0x0ffffffc, key[2] & 0x0ffffffc,
                         key[3] & 0x0ffffffc } };
    uint8_t lengths[MT_TAG_BYTES] = { 0 };
    mt_word_store(lengths, (uint32_t)mt_cursor_left(&extra));
    mt_word_store(&lengths[8], (uint32_t)mt_cursor_left(&text));
    add_padded(&poly, extra);
    add_padded(&poly, text);
    add_padded(&poly, mt_cursor(lengths, sizeof lengths));

    /* The sum has reached the modulus if 5 more would reach 2^130. The tag has only 128 bits, so
     * subtracting the modulus is then the same as adding 5. */
    uint64_t carry = 5;
    for (size_t i = 0; i < 4; i++)
        carry = (carry + poly.sum[i]) >> 32;
    carry = times(((uint32_t)carry + poly.sum[4]) / 4, 5);
    for (size_t i = 0; i < 4; i++, carry >>= 32) {
        carry += (uint64_t)poly.sum[i] + key[4 + i];
        mt_word_store(&out[4 * i], (uint32_t)carry);
    }
}

void mt_chacha_poly_seal(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor plain,
                         uint8_t *out)
{
    uint32_t state[BLOCK_WORDS], tag_key[BLOCK_WORDS];
    size_t size = mt_cursor_left(&plain);
    start(state, key, nonce, tag_key);
    apply_stream(state, plain.next, size, out);
    make_tag(tag_key, extra, mt_cursor(out, size), &out[size]);
}

bool mt_chacha_poly_open(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor sealed,
                         uint8_t *out)
{
    uint32_t state[BLOCK_WORDS], tag_key[BLOCK_WORDS];
    size_t size = mt_cursor_left(&sealed) - MT_TAG_BYTES;
    uint8_t tag[MT_TAG_BYTES];
    start(state, key, nonce, tag_key);
    make_tag(tag_key, extra, mt_cursor(sealed.next, size), tag);
    uint32_t difference = 0;
    for (size_t i = 0; i < MT_TAG_BYTES; i++)
        difference |= tag[i] ^ sealed.next[size + i];
    apply_stream(state, sealed.next, size, out);
    return (difference - 1) >> 31;
}
