#include "common/unwind/code/analyse.h"
#include "common/unwind/code/entry.h"
#include "common/unwind/exidx.h"
#include "common/unwind/unwind.h"

enum { NR_EXIT = 1, NR_SIGRETURN = 119, NR_CLONE = 120, NR_RT_SIGRETURN = 173 };

#define ARM_MOV_LR_PC 0xe1a0e00fU

static bool arm_follows_call(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address - 4);
    bool is_bl = mt_bits(word, 27, 24) == 0xb || word >> 25 == 0x7d;
    bool is_blx = (word & 0x0ffffff0) == 0x012fff30;
    /* ARMv4 has no blx. It sets lr and then jumps, possibly under a condition. */
    uint32_t before = mt_view_u32(code, address - 8);
    bool sets_lr = (before ^ ARM_MOV_LR_PC) << 4 == 0;
    return address % 4 == 0 && (is_bl || is_blx || sets_lr);
}

/* uClibc's clone() for Thumb has "mov lr,pc; ldr.w pc,[sp]". That leaves an address in the middle
 * of the load, without the mode bit. Its threads never return there. */
static bool is_inside_thumb_clone(const MtView *code, MtAddress address)
{
    return MT_VIEW_MATCHES(code, address - 4, "\xfe\x46\xdd\xf8\x00\xf0");
}

static bool follows_call(const MtView *code, MtAddress address)
{
    if (is_inside_thumb_clone(code, address))
        return true;
    if (!(address & 1))
        return arm_follows_call(code, address);
    uint32_t first = mt_view_u16(code, address - 5), second = mt_view_u16(code, address - 3);
    return (first >> 11 == 0x1e && second >> 14 == 3) || (second & 0xff87) == 0x4780;
}

/* The size of the instruction at `address` if it is "mov r7,#number", or else 0. */
static unsigned loads_r7(const MtView *code, MtAddress address, uint32_t number)
{
    uint32_t word = mt_view_u32(code, address & ~(MtAddress)1);
    if (!(address & 1))
        return word == (0xe3a07000 | number) ? 4 : 0;
    if ((word & 0xffff) == (0x2700 | number))
        return 2;
    return word == (0x0700f04f | number << 16) ? 4 : 0;
}

/* The size of the two instructions at `address` if they make system call `number`, or else 0. */
static unsigned makes_system_call(const MtView *code, MtAddress address, uint32_t number)
{
    unsigned size = loads_r7(code, address, number);
    if (!size)
        return 0;
    if (address & 1)
        return mt_view_u16(code, address - 1 + size) == 0xdf00 ? size + 2 : 0;
    return mt_view_u32(code, address + size) >> 24 == 0xef ? size + 4 : 0;
}

static MtSigreturn sigreturn_at(const MtView *code, MtAddress address)
{
    enum { UCONTEXT_R0 = 32, SIGINFO_BYTES = 128 };
    unsigned size = makes_system_call(code, address, NR_SIGRETURN);
    if (size)
        return (MtSigreturn){ size, UCONTEXT_R0 };
    return (MtSigreturn){ makes_system_call(code, address, NR_RT_SIGRETURN),
                          SIGINFO_BYTES + UCONTEXT_R0 };
}

/* Older versions of glibc, and uClibc, pop the function from the new stack and call _exit(). */
static bool calls_top_of_stack(const MtView *code, MtAddress address)
{
    if (address & 1)
        return MT_VIEW_MATCHES(code, address - 7, "\x5d\xf8\x08\xcb\xe0\x47");
    return mt_view_has_word_before(code, address, 0xe49dc008, 4, 12) || /* ldr ip,[sp],#8 */
           mt_view_u32(code, address - 4) == 0xe59df000;                /* ldr pc,[sp] */
}

static bool is_thread_start(const MtView *code, MtAddress address)
{
    if (is_inside_thumb_clone(code, address))
        address |= 1;
    else if (!makes_system_call(code, address, NR_EXIT) && !calls_top_of_stack(code, address))
        return false;
    for (unsigned back = 2; back <= MT_CLONE_WINDOW_BYTES; back += 2) {
        if (loads_r7(code, address - back, NR_CLONE))
            return true;
    }
    return false;
}

static bool is_context_start(const MtView *code, MtAddress address)
{
    /* movs r0,r4; bne setcontext; b exit. glibc assembles it for ARM in a Thumb build too. */
    return mt_view_u32(code, address) == 0xe1b00004 &&
           mt_view_u32(code, address + 4) >> 16 == 0x1aff &&
           mt_view_u32(code, address + 8) >> 24 == 0xea && !arm_follows_call(code, address);
}

/* APCS comes before GCC's, since it keeps a code address where GCC keeps the return address. */
static const MtFrameRecord records[] = {
    { .mode = 0, .fp = 0, .ra_offset = -4, .fp_offset = -12, .cfa_offset = 4 }, /* APCS */
    { .mode = 0, .fp = 0, .ra_offset = 0, .fp_offset = -4, .cfa_offset = 4 },   /* GCC */
    { .mode = 0, .fp = 0, .ra_offset = 4, .fp_offset = 0, .cfa_offset = 8 },    /* clang */
    { .mode = 1, .fp = 1, .ra_offset = 4, .fp_offset = 0, .cfa_offset = 8 },    /* clang */
};

const MtArch mt_arch_arm = {
    .word_bytes = 4,
    .slot_bytes = 4,
    .mode_mask = 1,
    .has_link_register = true,
    .dwarf_sp = 13,
    .dwarf_fp = { 11, 7 },
    .frame_record_count = sizeof records / sizeof *records,
    .frame_records = records,
    .signal_layout = { .fp = { 11 * 4, 7 * 4 },
                       .sp = 13 * 4,
                       .lr = 14 * 4,
                       .pc = 15 * 4,
                       .thumb_status = 16 * 4 },
    .isa = { &mt_isa_arm, &mt_isa_thumb },
    .analyse = mt_analyse,
    .is_process_start = mt_entry_contains,
    .rule_from_index = mt_exidx_find_rule,
    .follows_call = follows_call,
    .sigreturn_at = sigreturn_at,
    .is_thread_start = is_thread_start,
    .is_context_start = is_context_start,
};
