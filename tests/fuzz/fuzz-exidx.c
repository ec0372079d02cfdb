/* ARM's exception index. The input is: the index's size, the pc's offset, and then the segment,
 * which starts with the index. */
#include "tests/unwind/fake-program.h"

enum { HEAD_BYTES = 2 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= HEAD_BYTES)
        return 0;
    size -= HEAD_BYTES;
    MtModule module = fake_module(data + HEAD_BYTES, size);
    module.exidx = FAKE_CODE;
    module.exidx_bytes = data[0];
    MtUnwinder unwinder = fake_unwinder(&mt_arch_arm, &module, data + HEAD_BYTES, size);
    unwinder.sources = MT_SOURCE_TABLE;
    MtRegisters frame = fake_frame(FAKE_CODE + data[1] % size, false);
    if (!fake_unwind_is_sound(&unwinder, &frame))
        abort();
    return 0;
}
