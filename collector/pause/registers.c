#include "collector/pause/registers.h"

#include "common/arch/arch.h"
#include "common/elf/headers.h"
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static const MtArchPtraceLayout layouts[] = { MT_ARCH_PTRACE_LAYOUTS };
static const unsigned vector_sets[] = { MT_ARCH_VECTOR_SETS };

int mt_ptrace(long request, pid_t tid, uintptr_t address, void *data)
{
    return syscall(SYS_ptrace, request, (long)tid, address, data) < 0 ? -errno : 0;
}

bool mt_ptrace_read(pid_t tid, uintptr_t address, void *out, size_t size)
{
    unsigned long word = 0;
    for (size_t done = 0; done < size; done++, address++) {
        size_t offset = address % sizeof word;
        if ((!done || !offset) && mt_ptrace(MT_TRACE_PEEK_DATA, tid, address - offset, &word))
            return false;
        ((uint8_t *)out)[done] = ((const uint8_t *)&word)[offset];
    }
    return true;
}

static int append_set(pid_t tid, unsigned set, MtThreadRegisters *out)
{
    struct iovec part = { &out->bytes[out->size], (sizeof out->bytes - out->size) / 16 * 16 };
    int error = mt_ptrace(MT_TRACE_GET_REGISTER_SET, tid, set, &part);
    if (!error)
        out->size += (uint32_t)part.iov_len;
    return error;
}

static uint64_t word_at(const MtThreadRegisters *registers, unsigned word_bytes, size_t index)
{
    return mt_elf_number(&registers->bytes[index * word_bytes], word_bytes,
                         MT_ELF_HOST_IS_BIG_ENDIAN);
}

static int apply_layout(MtThreadRegisters *registers)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].bytes != registers->size)
            continue;
        registers->sp = word_at(registers, layouts[i].word_bytes, layouts[i].sp_index);
        registers->pc = word_at(registers, layouts[i].word_bytes, layouts[i].pc_index);
        registers->word_bytes = layouts[i].word_bytes;
        registers->callee_saved = layouts[i].callee_saved;
        return 0;
    }
    return -ENOSYS;
}

int mt_registers_read(pid_t tid, MtThreadRegisters *out)
{
    *out = (MtThreadRegisters){ .tid = (uint32_t)tid };
    int error = append_set(tid, MT_REGISTER_SET_GENERAL, out);
    if (error && error != -ESRCH) {
        error = mt_ptrace(MT_TRACE_GET_REGISTERS, tid, 0, out->bytes);
        out->size = layouts[0].bytes;
    }
    if (error || (error = apply_layout(out)))
        return error;
    out->general_bytes = out->size;

    /* In the middle of a copy, the only pointer to a block can be in one of these. */
    for (size_t i = 0; i < sizeof vector_sets / sizeof *vector_sets; i++) {
        if (append_set(tid, vector_sets[i], out) == 0)
            break;
    }
    return 0;
}
