/* X25519, as in RFC 7748. A number modulo p = 2^255 - 19 is any value below 2^256, in eight words,
 * least significant first. What passes 2^256 comes back in at the bottom, since 2^256 = 38. */
#include "collector/crypto/primitives.h"
#include "collector/crypto/words.h"

enum { WORDS = 8, TOP_BIT = 254 };

typedef uint32_t Number[WORDS];

/* Returns the carry. */
static uint32_t add_word(Number number, uint32_t word)
{
    uint64_t sum = word;
    for (size_t i = 0; i < WORDS; i++, sum >>= 32) {
        sum += number[i];
        number[i] = (uint32_t)sum;
    }
    return (uint32_t)sum;
}

/* After a second carry the number is tiny, so there cannot be a third. */
static void fold(Number number, uint32_t carry)
{
    carry = add_word(number, 38 * carry);
    number[0] += 38 * carry;
}

static void add(Number out, const Number a, const Number b)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < WORDS; i++, sum >>= 32) {
        sum += (uint64_t)a[i] + b[i];
        out[i] = (uint32_t)sum;
    }
    fold(out, (uint32_t)sum);
}

/* It adds 4p = 2^257 - 76, so that nothing is negative: a + ~b + (2^256 - 75). */
static void subtract(Number out, const Number a, const Number b)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < WORDS; i++, sum >>= 32) {
        sum += (uint64_t)a[i] + (uint32_t)~b[i] + (i ? UINT32_MAX : UINT32_MAX - 74);
        out[i] = (uint32_t)sum;
    }
    fold(out, (uint32_t)sum);
}

static void multiply(Number out, const Number a, const Number b)
{
    uint32_t product[2 * WORDS] = { 0 };
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t sum = 0;
        for (size_t j = 0; j < WORDS; j++, sum >>= 32) {
            sum += (uint64_t)a[i] * b[j] + product[i + j];
            product[i + j] = (uint32_t)sum;
        }
        product[i + WORDS] = (uint32_t)sum;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < WORDS; i++, sum >>= 32) {
        sum += (uint64_t)product[i + WORDS] * 38 + product[i];
        out[i] = (uint32_t)sum;
    }
    fold(out, (uint32_t)sum);
}

static void swap_if(Number a, Number b, uint32_t bit)
{
    uint32_t mask = 0 - bit;
    /* The compiler must not see that the mask has only two values, or it might branch on it. */
    __asm__("" : "+r"(mask));
    for (size_t i = 0; i < WORDS; i++) {
        uint32_t difference = (a[i] ^ b[i]) & mask;
        a[i] ^= difference;
        b[i] ^= difference;
    }
}

/* Raises to the power p - 2, in which every bit is set but bits 2 and 4. */
static void invert(Number out, const Number number)
{
    memcpy(out, number, sizeof(Number));
    for (int bit = TOP_BIT - 1; bit >= 0; bit--) {
        multiply(out, out, out);
        if (bit != 2 && bit != 4)
            multiply(out, out, number);
    }
}

static uint32_t take_bit_255(Number number)
{
    uint32_t bit = number[WORDS - 1] >> 31;
    number[WORDS - 1] &= INT32_MAX;
    return bit;
}

/* Brings the number below p. */
static void reduce(Number number)
{
    add_word(number, 19 * take_bit_255(number));
    Number less_p;
    memcpy(less_p, number, sizeof less_p);
    add_word(less_p, 19);
    swap_if(number, less_p, take_bit_255(less_p));
}

typedef struct {
    Number x, z;
} Point;

/* A step of Montgomery's ladder: `high` becomes the sum of the two, and `low` is doubled. `base` is
 * their difference. The letters are the RFC's. */
static void step(Point *low, Point *high, const Number base)
{
    static const Number a24 = { 121665 };
    Number a, b, da, cb, e;
    add(a, low->x, low->z);
    subtract(b, low->x, low->z);
    subtract(da, high->x, high->z);
    multiply(da, da, a);
    add(cb, high->x, high->z);
    multiply(cb, cb, b);

    add(high->x, da, cb);
    multiply(high->x, high->x, high->x);
    subtract(high->z, da, cb);
    multiply(high->z, high->z, high->z);
    multiply(high->z, high->z, base);

    multiply(a, a, a);
    multiply(b, b, b);
    multiply(low->x, a, b);
    subtract(e, a, b);
    multiply(low->z, e, a24);
    add(low->z, low->z, a);
    multiply(low->z, low->z, e);
}

bool mt_x25519(const uint8_t *secret, const uint8_t *point, uint8_t *out)
{
    Number scalar, base;
    for (size_t i = 0; i < WORDS; i++) {
        scalar[i] = mt_word_load(&secret[4 * i]);
        base[i] = mt_word_load(&point[4 * i]);
    }
    scalar[0] &= ~7U;
    scalar[TOP_BIT / 32] |= 1U << TOP_BIT % 32;
    take_bit_255(base);

    Point low = { .x = { 1 } };
    Point high = { .z = { 1 } };
    memcpy(high.x, base, sizeof base);
    /* The scalar's last bit is clear, so the two end up in their own places. */
    uint32_t is_swapped = 0;
    for (unsigned i = TOP_BIT + 1; i-- > 0;) {
        uint32_t bit = scalar[i / 32] >> i % 32 & 1;
        swap_if(low.x, high.x, bit ^ is_swapped);
        swap_if(low.z, high.z, bit ^ is_swapped);
        is_swapped = bit;
        step(&low, &high, base);
    }

    Number result;
    invert(result, low.z);
    multiply(result, result, low.x);
    reduce(result);
    uint32_t any_bit = 0;
    for (size_t i = 0; i < WORDS; i++) {
        mt_word_store(&out[4 * i], result[i]);
        any_bit |= result[i];
    }
    return (any_bit | (0 - any_bit)) >> 31;
}
