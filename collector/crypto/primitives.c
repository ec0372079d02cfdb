#include "collector/crypto/primitives.h"

const MtPrimitives mt_device_primitives = {
    .hash = mt_sha256,
    .multiply = mt_x25519,
    .seal = mt_chacha_poly_seal,
    .open = mt_chacha_poly_open,
};
