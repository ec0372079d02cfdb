/* The link's cryptography, for a device that has only libc. It uses 32-bit words in any byte order.
 * No branch and no index depends on a secret; only lengths decide how long a call takes.
 * MtPrimitives says what each function does. */
#pragma once

#include "common/noise.h"

extern const MtPrimitives mt_device_primitives;

void mt_sha256(MtCursor first, MtCursor second, uint8_t *out);
bool mt_x25519(const uint8_t *secret, const uint8_t *point, uint8_t *out);
void mt_chacha_poly_seal(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor plain,
                         uint8_t *out);
bool mt_chacha_poly_open(const uint8_t *key, const uint8_t *nonce, MtCursor extra, MtCursor sealed,
                         uint8_t *out);
