#include "common/unwind/code/analyse.h"
#include "common/unwind/code/entry.h"
#include "common/unwind/unwind.h"

#define LI_V0(number) (0x24020000U | (number))
#define SYSCALL 0x0000000cU

/* The first half of one instruction, and the second half of the other. */
enum { MICROMIPS_LI_V0 = 0x3040, MICROMIPS_SYSCALL = 0x8b7c };

/* EF_MIPS_ARCH_ASE_MICROMIPS. The linker does not mix that set with MIPS16. */
enum { MICROMIPS_FLAG = 0x02000000 };

static bool mips_is_call(uint32_t word)
{
    bool is_jal = word >> 26 == 0x03 || word >> 26 == 0x1d;
    bool is_jalr = (word & 0xfc1ffbff) == 0x0000f809;
    bool is_bal = (word & 0xfc1c0000) == 0x04100000;
    return is_jal || is_jalr || is_bal;
}

static bool mips16_follows_call(const MtView *code, MtAddress address)
{
    return mt_view_u16(code, address - 6) >> 11 == 0x03 ||        /* jal, jalx */
           (mt_view_u16(code, address - 4) & 0xf8ff) == 0xe840 || /* jalr */
           (mt_view_u16(code, address - 2) & 0xf8ff) == 0xe8c0;   /* jalrc */
}

static bool micromips_follows_call(const MtView *code, MtAddress address)
{
    /* Each call exists with a delay slot of 4 bytes, and with a short one of 2. */
    uint32_t far = mt_view_u16(code, address - 8), middle = mt_view_u16(code, address - 6);
    uint32_t near = mt_view_u16(code, address - 4);
    return far >> 11 == 0x1e || middle >> 10 == 0x1d ||                /* jal, jalx */
           (far & 0xffa0) == 0x4020 || (middle & 0xffa0) == 0x4220 ||  /* bal */
           (middle & 0xffe0) == 0x45c0 || (near & 0xffe0) == 0x45e0 || /* jalr16 */
           ((far & 0xffe0) == 0x03e0 && middle == 0x0f3c) ||           /* jalr */
           ((middle & 0xffe0) == 0x03e0 && near == 0x4f3c);
}

static bool follows_call(const MtView *code, MtAddress address)
{
    if (address & 1)
        return code->has_other_isa ? micromips_follows_call(code, address - 1)
                                   : mips16_follows_call(code, address - 1);
    return address % 4 == 0 && mips_is_call(mt_view_u32(code, address - 8));
}

/* A kernel that is built for microMIPS has its trampolines in that set, for every program. */
static bool makes_system_call(const MtView *code, MtAddress address, uint32_t number)
{
    if (address & 1)
        return mt_view_u16(code, address - 1) == MICROMIPS_LI_V0 &&
               mt_view_u16(code, address + 1) == number && !mt_view_u16(code, address + 3) &&
               mt_view_u16(code, address + 5) == MICROMIPS_SYSCALL;
    return mt_view_u32(code, address) == LI_V0(number) && mt_view_u32(code, address + 4) == SYSCALL;
}

static MtSigreturn sigreturn_at(const MtView *code, MtAddress address)
{
    /* Every frame opens with 24 bytes. The rt ones go on with siginfo and ucontext's head. */
    static const struct {
        uint16_t number, registers_offset;
    } calls[] = { { 4119, 24 }, { 4193, 176 }, { 5211, 192 }, { 6211, 176 } };
    for (unsigned i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (makes_system_call(code, address, calls[i].number))
            return (MtSigreturn){ 8, calls[i].registers_offset };
    }
    return (MtSigreturn){ 0 };
}

static bool is_micromips_thread_start(const MtView *code, MtAddress address)
{
    bool loads_function = false;
    for (unsigned back = 2; back <= MT_CLONE_WINDOW_BYTES; back += 2) {
        uint32_t half = mt_view_u16(code, address - back);
        uint32_t next = mt_view_u16(code, address - back + 2);
        loads_function |= back <= 20 && (half == 0x4b20 || (half == 0xff3d && !next));
        if (half == MICROMIPS_LI_V0 && (next == 4120 || next == 4435))
            return loads_function;
    }
    return false;
}

static bool is_thread_start(const MtView *code, MtAddress address)
{
    if (address & 1 && code->has_other_isa)
        return is_micromips_thread_start(code, address - 1);
    /* lw or ld $25,0($sp): the function comes from the top of the new stack. */
    if (!mt_view_has_word_before(code, address, 0x8fb90000, 4, 20) &&
        !mt_view_has_word_before(code, address, 0xdfb90000, 4, 20))
        return false;
    static const uint16_t clones[] = { 4120, 5055, 6055, 4435, 5435, 6435 };
    for (unsigned i = 0; i < sizeof clones / sizeof *clones; i++) {
        if (mt_view_has_word_before(code, address, LI_V0(clones[i]), 4, MT_CLONE_WINDOW_BYTES))
            return true;
    }
    return false;
}

static bool is_context_start(const MtView *code, MtAddress address)
{
    /* move $gp,$s1, as or, addu or daddu; beqz $s0; move $a0,$zero */
    return (mt_view_u32(code, address) & ~0xcU) == 0x0220e021 &&
           mt_view_u32(code, address + 4) >> 16 == 0x1200 &&
           (mt_view_u32(code, address + 8) & ~0xcU) == 0x00002021;
}

/* The sigcontext of o32 has pc and then the registers; that of n32 and n64 has pc near its end.
 * Registers take 8 bytes in both. */
#define O32_SIGNAL(skew)                                                          \
    {                                                                             \
        .pc = 8 + (skew), .sp = 16 + 29 * 8 + (skew), .lr = 16 + 31 * 8 + (skew), \
        .fp = { 16 + 30 * 8 + (skew), 16 + 17 * 8 + (skew) },                     \
    }
#define NEW_SIGNAL                                                         \
    {                                                                      \
        .pc = 72 * 8, .sp = 29 * 8, .lr = 31 * 8, .fp = { 30 * 8, 17 * 8 } \
    }

#define O32_SETS &mt_isa_mips16, &mt_isa_micromips
#define NEW_SETS NULL

#define MIPS_ARCH(word, slot, big, compressed, ...)                                              \
    {                                                                                            \
        .word_bytes = (word), .slot_bytes = (slot), .mode_mask = 1, .big_endian = (big),         \
        .has_link_register = true, .analyse = mt_analyse, .is_process_start = mt_entry_contains, \
        .isa = { &mt_isa_mips, compressed }, .other_isa_flag = MICROMIPS_FLAG, .dwarf_sp = 29,   \
        .dwarf_fp = { 30, 17 }, .signal_layout = __VA_ARGS__, .follows_call = follows_call,      \
        .sigreturn_at = sigreturn_at, .is_thread_start = is_thread_start,                        \
        .is_context_start = is_context_start,                                                    \
    }

const MtArch mt_arch_mips_o32_le = MIPS_ARCH(4, 4, false, O32_SETS, O32_SIGNAL(0));
const MtArch mt_arch_mips_o32_be = MIPS_ARCH(4, 4, true, O32_SETS, O32_SIGNAL(4));
const MtArch mt_arch_mips_n32_le = MIPS_ARCH(4, 8, false, NEW_SETS, NEW_SIGNAL);
const MtArch mt_arch_mips_n32_be = MIPS_ARCH(4, 8, true, NEW_SETS, NEW_SIGNAL);
const MtArch mt_arch_mips_n64_le = MIPS_ARCH(8, 8, false, NEW_SETS, NEW_SIGNAL);
const MtArch mt_arch_mips_n64_be = MIPS_ARCH(8, 8, true, NEW_SETS, NEW_SIGNAL);
