/* Machine code for any ABI. The input is: the ABI and flags, the pc's offset in two bytes, and
 * then the code, which serves as the stack too. */
#include "tests/unwind/abis.h"
#include "tests/unwind/fake-program.h"

enum { HEAD_BYTES = 3, INTERRUPTED = 0x80, HAS_ENTRY = 0x40, HAS_FLAGS = 0x20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size <= HEAD_BYTES)
        return 0;
    const uint8_t *code = data + HEAD_BYTES;
    size -= HEAD_BYTES;
    MtAddress pc = FAKE_CODE + (data[1] | data[2] << 8) % (size + 2);

    MtModule module = fake_module(code, size);
    module.entry = data[0] & HAS_ENTRY ? FAKE_CODE | (pc & 1) : 0;
    module.elf_flags = data[0] & HAS_FLAGS ? UINT32_MAX : 0;
    MtUnwinder unwinder =
        fake_unwinder(abis[(data[0] & 0xf) % ABI_COUNT].arch, &module, code, size);
    MtRegisters frame = fake_frame(pc, data[0] & INTERRUPTED);
    if (!fake_unwind_is_sound(&unwinder, &frame))
        abort();
    return 0;
}
