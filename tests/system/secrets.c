/* Run under Valgrind, which reports each branch and index that depends on undefined bytes. Here the
 * secrets are those bytes. It prints the reports for our code, and for a look-up in a table. */
#include "collector/crypto/primitives.h"

#include <stdio.h>
#include <valgrind/memcheck.h>

enum { TEXT_BYTES = 200 };

static void use_secrets(const uint8_t *secret)
{
    const MtPrimitives *ours = &mt_device_primitives;
    uint8_t sealed[TEXT_BYTES + MT_FRAME_OVERHEAD_BYTES];
    uint8_t out[TEXT_BYTES];
    ours->hash(mt_cursor(secret, 50), mt_cursor(secret, TEXT_BYTES), out);
    ours->multiply(secret, &secret[MT_SECRET_BYTES], out);
    ours->seal(secret, secret, mt_cursor(secret, 20), mt_cursor(secret, TEXT_BYTES), sealed);
    ours->open(secret, secret, mt_cursor(secret, 20), mt_cursor(sealed, TEXT_BYTES + MT_TAG_BYTES),
               out);

    MtHandshake handshake;
    MtCiphers ciphers;
    memcpy(handshake.secret, secret, MT_SECRET_BYTES);
    mt_handshake_check(&handshake, ours, "key", secret);
    mt_handshake_answer(&handshake, secret, out, &ciphers);
    mt_frame_seal(&ciphers.sending, mt_cursor(secret, TEXT_BYTES), sealed);
}

int main(void)
{
    static volatile uint8_t table[256];
    uint8_t secret[TEXT_BYTES] = { 0 };
    VALGRIND_MAKE_MEM_UNDEFINED(secret, sizeof secret);
    unsigned at_start = VALGRIND_COUNT_ERRORS;
    use_secrets(secret);
    unsigned after_ours = VALGRIND_COUNT_ERRORS;
    table[secret[0]] = 1;
    unsigned after_table = VALGRIND_COUNT_ERRORS;
    printf("ours %u table %u\n", after_ours - at_start, after_table - after_ours);
    return 0;
}
