/* A module's file. The input is an ELF file, which serves as the stack too. Its last two bytes are
 * the offset of the pc. */
#include "common/unwind/sample/sample.h"

#include <stdlib.h>

enum { LOAD_ADDRESS = 0x10000, STACK_ADDRESS = 0x7f000, MAX_FRAMES = 8 };

static MtUnwindFile *find_file(void *file, MtAddress address, uint64_t *offset)
{
    *offset = address - LOAD_ADDRESS;
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static MtSampleWalker *walker;
    MtUnwindFile *file;
    if (mt_unwind_file_new(data, size, &file))
        return 0;
    if (!walker)
        walker = mt_sample_walker_new();

    MtAddress offset = (data[size - 2] | data[size - 1] << 8) % size, start, bytes;
    MtCpuSample sample = {
        .arch = mt_unwind_file_arch(file),
        .registers = { LOAD_ADDRESS + offset,
                       STACK_ADDRESS,
                       { STACK_ADDRESS + 16, STACK_ADDRESS + 32 },
                       .lr = LOAD_ADDRESS + offset + 8 },
        .stack = { STACK_ADDRESS, size, data },
        .find_file = find_file,
        .context = file,
    };
    MtSampleFrame frames[MAX_FRAMES];
    MtMarker end;
    unsigned count = mt_sample_walk(walker, &sample, frames, MAX_FRAMES, &end);
    if (!count || count > MAX_FRAMES || end > MT_MARKER_UNREADABLE ||
        (frames[0].pc | 1) != (sample.registers.pc | 1))
        abort();
    mt_unwind_file_find_function(file, walker, offset, size & 1, &start, &bytes);
    mt_unwind_file_free(file);
    return 0;
}
