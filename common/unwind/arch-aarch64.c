#include "common/unwind/code/analyse.h"
#include "common/unwind/code/entry.h"
#include "common/unwind/unwind.h"

#define MOV_X8(number) (0xd2800008U | (number) << 5)
#define SVC 0xd4000001U

enum { NR_EXIT = 93, NR_RT_SIGRETURN = 139, NR_CLONE = 220, NR_CLONE3 = 435 };

static bool follows_call(const MtView *code, MtAddress address)
{
    uint32_t word = mt_view_u32(code, address - 4);
    bool is_bl = word >> 26 == 0x25;
    bool is_blr = (word & 0xfefff000) == 0xd63f0000; /* With or without authentication. */
    return address % 4 == 0 && (is_bl || is_blr);
}

static MtSigreturn sigreturn_at(const MtView *code, MtAddress address)
{
    /* siginfo, the head of ucontext, and the fault address come before x0. */
    if (mt_view_u32(code, address) == MOV_X8(NR_RT_SIGRETURN) &&
        mt_view_u32(code, address + 4) == SVC)
        return (MtSigreturn){ 8, 128 + 176 + 8 };
    return (MtSigreturn){ 0 };
}

static bool is_thread_start(const MtView *code, MtAddress address)
{
    return mt_view_u32(code, address) == MOV_X8(NR_EXIT) &&
           (mt_view_has_word_before(code, address, MOV_X8(NR_CLONE), 4, MT_CLONE_WINDOW_BYTES) ||
            mt_view_has_word_before(code, address, MOV_X8(NR_CLONE3), 4, MT_CLONE_WINDOW_BYTES));
}

static bool is_context_start(const MtView *code, MtAddress address)
{
    if ((mt_view_u32(code, address) & 0xfffff01f) == 0xd503201f) /* nop or bti */
        address += 4;
    /* mov x0,x19; cbnz x0,setcontext; b exit. Compiled code has the same three, but there they
     * don't come straight after the indirect jump that ends setcontext(). */
    return mt_view_u32(code, address) == 0xaa1303e0 &&
           (mt_view_u32(code, address + 4) & 0xff80001f) == 0xb5800000 &&
           mt_view_u32(code, address + 8) >> 26 == 0x05 &&
           mt_view_has_word_before(code, address, 0xd61f0200, 4, 64);
}

static const MtFrameRecord record = { .ra_offset = 8, .cfa_offset = 16 };

const MtArch mt_arch_aarch64 = {
    .word_bytes = 8,
    .slot_bytes = 8,
    .has_link_register = true,
    .signs_pointers = true,
    .starts_with_jump = true,
    .dwarf_sp = 31,
    .dwarf_fp = { 29, MT_NO_REGISTER },
    .frame_record_count = 1,
    .frame_records = &record,
    .signal_layout = { .fp = { 29 * 8 }, .lr = 30 * 8, .sp = 31 * 8, .pc = 32 * 8 },
    .isa = { &mt_isa_aarch64 },
    .analyse = mt_analyse,
    .is_process_start = mt_entry_contains,
    .follows_call = follows_call,
    .sigreturn_at = sigreturn_at,
    .is_thread_start = is_thread_start,
    .is_context_start = is_context_start,
};
