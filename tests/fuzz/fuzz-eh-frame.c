/* An .eh_frame_hdr and its .eh_frame. The input is: the ABI and flags, the pc's offset, and then
 * the segment. With WRAP the rest is only call frame instructions, and sound headers are added. */
#include "tests/unwind/abis.h"
#include "tests/unwind/fake-program.h"

enum { HEAD_BYTES = 2, INTERRUPTED = 0x80, WRAP = 0x40, FDE_OFFSET = 40 };

static const uint8_t headers[] = {
    /* clang-format off */
    1, 0x1b, 0x03, 0x3b,  16, 0, 0, 0,  1, 0, 0, 0,  0, 0, 0, 0,  FDE_OFFSET, 0, 0, 0,
    16, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0, 1, 0x7c, 16, 1, 0x03, 0, 0, 0,
    0, 0, 0, 0,  24, 0, 0, 0,  0, 0, 1, 0,  0, 1, 0, 0,  0,
    /* clang-format on */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= HEAD_BYTES)
        return 0;
    size_t added = data[0] & WRAP ? sizeof headers : 0, total = added + size - HEAD_BYTES;
    uint8_t *segment = malloc(total);
    memcpy(segment, headers, added);
    memcpy(segment + added, data + HEAD_BYTES, size - HEAD_BYTES);
    for (unsigned i = 0; added && i < 4; i++)
        segment[FDE_OFFSET + i] = (uint8_t)((total - FDE_OFFSET - 4) >> 8 * i);

    MtModule module = fake_module(segment, total);
    module.eh_frame_hdr = FAKE_CODE;
    MtUnwinder unwinder =
        fake_unwinder(abis[(data[0] & 0xf) % ABI_COUNT].arch, &module, segment, total);
    unwinder.sources = MT_SOURCE_TABLE;
    MtRegisters frame = fake_frame(FAKE_CODE + data[1] % total, data[0] & INTERRUPTED);
    if (!fake_unwind_is_sound(&unwinder, &frame))
        abort();
    free(segment);
    return 0;
}
