/* Does the collector's side of a handshake, and then seals a stream. getppid() marks the start and
 * end of each in an emulator's log. */
#include "collector/crypto/primitives.h"

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static uint8_t text[MT_MAX_FRAME_BYTES], frame[sizeof text + MT_FRAME_OVERHEAD_BYTES];
    uint8_t offer[MT_HANDSHAKE_BYTES], answer[MT_HANDSHAKE_BYTES];
    MtHandshake viewer = { .secret = { 1 } }, collector = { .secret = { 2 } };
    MtCiphers ciphers;
    long bytes = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    mt_handshake_offer(&viewer, &mt_device_primitives, "key", offer);

    getppid();
    if (!mt_handshake_check(&collector, &mt_device_primitives, "key", offer))
        return EXIT_FAILURE;
    getppid();
    if (!mt_handshake_answer(&collector, offer, answer, &ciphers))
        return EXIT_FAILURE;
    getppid();
    for (; bytes > 0; bytes -= sizeof text)
        mt_frame_seal(&ciphers.sending, mt_cursor(text, sizeof text), frame);
    getppid();
    return EXIT_SUCCESS;
}
