/* The device's cryptography against libsodium's. */
#include "collector/crypto/primitives.h"
#include "viewer/link/primitives.h"

#include <glib.h>

enum { MAX_BYTES = 300 };

static const MtPrimitives *const ours = &mt_device_primitives;

/* Carries go wrong at words of all ones or all zeros, which even bytes would never give. */
static void fill(GRand *random, guint8 *bytes, gsize size)
{
    int style = g_rand_int_range(random, 0, 4);
    for (gsize i = 0; i < size; i++) {
        gboolean is_even = style == 0 || g_rand_int_range(random, 0, 16) == 0;
        bytes[i] = is_even ? (guint8)g_rand_int(random) : style == 1 ? 0 : 0xff;
    }
}

static void test_hash(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gint32 size = 0; size < MAX_BYTES; size++) {
        guint8 text[MAX_BYTES], found[MT_SECRET_BYTES], expected[MT_SECRET_BYTES];
        fill(random, text, size);
        gsize cut = g_rand_int_range(random, 0, size + 1);
        ours->hash(mt_cursor(text, cut), mt_cursor(&text[cut], size - cut), found);
        mv_link_primitives()->hash(mt_cursor(text, size), mt_cursor(NULL, 0), expected);
        g_assert_cmpmem(found, sizeof found, expected, sizeof expected);
    }
}

static void compare_products(const guint8 *secret, const guint8 *point)
{
    guint8 found[MT_SECRET_BYTES], expected[MT_SECRET_BYTES] = { 0 };
    g_assert_cmpint(ours->multiply(secret, point, found), ==,
                    mv_link_primitives()->multiply(secret, point, expected));
    g_assert_cmpmem(found, sizeof found, expected, sizeof expected);
}

static void test_multiply(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    guint8 secret[MT_SECRET_BYTES], point[MT_SECRET_BYTES];
    for (int i = 0; i < (g_test_slow() ? 20000 : 100); i++) {
        fill(random, secret, sizeof secret);
        fill(random, point, sizeof point);
        compare_products(secret, point);
    }
    /* Around 0, and around the modulus with and without the bit that is ignored. */
    for (guint8 low = 0; low < 5; low++) {
        compare_products(secret, (const guint8[MT_SECRET_BYTES]){ low });
        memset(point, 0xff, sizeof point);
        point[0] = 0xeb + low;
        compare_products(secret, point);
        point[MT_SECRET_BYTES - 1] = 0x7f;
        compare_products(secret, point);
    }
}

static void test_seal(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (gsize i = 0; i < (g_test_slow() ? 10000 : 10) * (gsize)MAX_BYTES; i++) {
        guint8 key[MT_SECRET_BYTES], nonce[MT_NONCE_BYTES], text[MAX_BYTES], opened[MAX_BYTES];
        guint8 found[MAX_BYTES + MT_TAG_BYTES], expected[sizeof found];
        fill(random, key, sizeof key);
        fill(random, nonce, sizeof nonce);
        fill(random, text, sizeof text);
        gsize size = i % MAX_BYTES;
        MtCursor extra = mt_cursor(&text[1], g_rand_int_range(random, 0, MAX_BYTES));
        MtCursor sealed = mt_cursor(found, size + MT_TAG_BYTES);
        ours->seal(key, nonce, extra, mt_cursor(text, size), found);
        mv_link_primitives()->seal(key, nonce, extra, mt_cursor(text, size), expected);
        g_assert_cmpmem(found, size + MT_TAG_BYTES, expected, size + MT_TAG_BYTES);
        g_assert_true(ours->open(key, nonce, extra, sealed, opened));
        g_assert_cmpmem(opened, size, text, size);
        found[g_rand_int_range(random, 0, (gint32)size + MT_TAG_BYTES)] ^= 1 << i % 8;
        g_assert_false(ours->open(key, nonce, extra, sealed, opened));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/primitives/sha-256", test_hash);
    g_test_add_func("/primitives/x25519", test_multiply);
    g_test_add_func("/primitives/chacha20-poly1305", test_seal);
    return g_test_run();
}
