#include "collector/perf/registers.h"

#include "collector/perf/source.h"
#include "collector/perf/support.h"

#include "common/arch/arch.h"
#include <string.h>
#include <unistd.h>

/* The registers of an MtArchPerfNumbering, in its order. */
enum { PC, SP, FP0, FP1, LR, ROLES };

static const MtArchPerfNumbering numberings[] = { MT_ARCH_PERF_NUMBERINGS };
static const MtArchPerfNumbering *numbering;
static uint64_t mask;

static uint64_t bit_of(unsigned number)
{
    return number == MT_ARCH_NO_REGISTER ? 0 : 1ULL << number;
}

uint64_t mt_perf_register_mask(void)
{
    for (size_t i = 0; !mask && i < MT_COUNT(numberings); i++) {
        numbering = &numberings[i];
        MtPerfAttr attr = {
            .type = MT_TYPE_SOFTWARE,
            .period = 1000000,
            .sample_type = MT_WITH_REGISTERS | MT_WITH_STACK,
            .disabled = true,
            .exclude_kernel = true,
            .stack_bytes = 64,
        };
        for (unsigned role = 0; role < ROLES; role++)
            attr.register_mask |=
                bit_of(numbering->in_32_bit[role]) | bit_of(numbering->in_64_bit[role]);
        int fd = mt_perf_open(&attr, 0, -1);
        if (fd >= 0) {
            close(fd);
            mask = attr.register_mask;
        }
    }
    return mask;
}

void mt_perf_registers_read(MtCursor values, bool is_32_bit, MtRegisters *out, uint64_t *pc)
{
    const uint8_t *numbers = is_32_bit ? numbering->in_32_bit : numbering->in_64_bit;
    uint64_t by_role[ROLES] = { 0 };
    for (unsigned role = 0; role < ROLES; role++) {
        uint64_t bit = bit_of(numbers[role]);
        size_t offset = (size_t)__builtin_popcountll(mask & (bit - 1)) * sizeof *by_role;
        if (bit && offset + sizeof *by_role <= mt_cursor_left(&values))
            memcpy(&by_role[role], &values.next[offset], sizeof *by_role);
        if (is_32_bit)
            by_role[role] = (uint32_t)by_role[role];
    }
    *pc = by_role[PC];
    *out = (MtRegisters){
        .pc = (MtAddress)by_role[PC],
        .sp = (MtAddress)by_role[SP],
        .fp = { (MtAddress)by_role[FP0], (MtAddress)by_role[FP1] },
        .lr = (MtAddress)by_role[LR],
        .interrupted = true,
    };
}
