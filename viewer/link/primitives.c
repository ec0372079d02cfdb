#include "viewer/link/primitives.h"

#include <glib.h>
#include <sodium.h>

static void hash(MtCursor first, MtCursor second, uint8_t *out)
{
    crypto_hash_sha256_state state;
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, first.next, mt_cursor_left(&first));
    crypto_hash_sha256_update(&state, second.next, mt_cursor_left(&second));
    crypto_hash_sha256_final(&state, out);
}

static bool multiply(const uint8_t *secret, const uint8_t *point, uint8_t *out)
{
    return crypto_scalarmult_curve25519(out, secret, point) == 0;
}

static void seal(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor plain,
                 uint8_t *out)
{
    crypto_aead_chacha20poly1305_ietf_encrypt(out, NULL, plain.next, mt_cursor_left(&plain),
                                              extra.next, mt_cursor_left(&extra), NULL, nonce, key);
}

static bool unseal(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor sealed,
                   uint8_t *out)
{
    return crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, sealed.next,
                                                     mt_cursor_left(&sealed), extra.next,
                                                     mt_cursor_left(&extra), nonce, key) == 0;
}

const MtPrimitives *mv_link_primitives(void)
{
    static const MtPrimitives primitives = {
        .hash = hash, .multiply = multiply, .seal = seal, .open = unseal
    };
    if (sodium_init() < 0)
        g_error("libsodium cannot start");
    return &primitives;
}
