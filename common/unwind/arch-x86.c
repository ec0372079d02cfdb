#include "common/unwind/unwind.h"
#include "common/unwind/x86/analyse.h"
#include "common/unwind/x86/decode.h"

enum { LONGEST_INDIRECT_CALL_BYTES = 7 };

/* The size of `call r/m` from its opcode on, or 0 if that is not what `address` holds. */
static unsigned indirect_call_bytes(const MtView *code, MtAddress address)
{
    uint32_t modrm = mt_view_u8(code, address + 1);
    if (mt_view_u8(code, address) != 0xff || mt_bits(modrm, 5, 3) != 2)
        return 0;
    uint32_t mod = modrm >> 6, base = modrm & 7;
    if (mod == 3)
        return 2;
    bool has_sib = base == 4;
    if (has_sib)
        base = mt_view_u8(code, address + 2) & 7;
    unsigned displacement = mod == 1 ? 1 : mod == 2 || base == 5 ? 4 : 0;
    return 2 + has_sib + displacement;
}

static bool follows_call(const MtView *code, MtAddress address)
{
    for (unsigned size = 2; size <= LONGEST_INDIRECT_CALL_BYTES; size++) {
        if (indirect_call_bytes(code, address - size) == size)
            return true;
    }
    /* A direct call. One that reaches further than 512 MiB is a coincidence of bytes. */
    uint32_t top = mt_view_u8(code, address - 1);
    return mt_view_u8(code, address - 5) == 0xe8 && (top < 0x20 || top >= 0xe0);
}

static MtSigreturn sigreturn_at_64(const MtView *code, MtAddress address)
{
    enum { UCONTEXT_REGISTERS = 40 };
    /* mov $15,%rax or %eax; syscall */
    if (MT_VIEW_MATCHES(code, address, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"))
        return (MtSigreturn){ 9, UCONTEXT_REGISTERS };
    if (MT_VIEW_MATCHES(code, address, "\xb8\x0f\0\0\0\x0f\x05"))
        return (MtSigreturn){ 7, UCONTEXT_REGISTERS };
    return (MtSigreturn){ 0 };
}

static MtSigreturn sigreturn_at_32(const MtView *code, MtAddress address)
{
    /* pop %eax, which drops the handler's argument; mov $119,%eax; int $0x80 */
    if (MT_VIEW_MATCHES(code, address, "\x58\xb8\x77\0\0\0\xcd\x80"))
        return (MtSigreturn){ 8, 4 };
    if (MT_VIEW_MATCHES(code, address, "\xb8\x77\0\0\0\xcd\x80"))
        return (MtSigreturn){ 7, 0 };
    /* mov $173,%eax; int $0x80. Three arguments, siginfo and ucontext's head come first. */
    if (MT_VIEW_MATCHES(code, address, "\xb8\xad\0\0\0\xcd\x80"))
        return (MtSigreturn){ 7, 12 + 128 + 20 };
    return (MtSigreturn){ 0 };
}

/* Linkers give many libraries an entry point that is merely their first function. Start-up code
 * opens by clearing the frame pointer or, in glibc's loader, by passing on the stack pointer. */
static bool opens_process(const MtView *code, MtAddress entry)
{
    if (MT_VIEW_MATCHES(code, entry, "\xf3\x0f\x1e")) /* endbr */
        entry += 4;
    if (mt_view_u8(code, entry) == 0x48) /* REX.W */
        entry++;
    return MT_VIEW_MATCHES(code, entry, "\x31\xed") || MT_VIEW_MATCHES(code, entry, "\x89\xe7") ||
           MT_VIEW_MATCHES(code, entry, "\x89\xe0");
}

static bool is_process_start(const MtArch *arch, const MtView *view, MtAddress entry, MtAddress pc,
                             void *work)
{
    enum { MAX_BYTES = 512, NEAR_BYTES = 64 };
    (void)work;
    if (pc - entry > MAX_BYTES || !opens_process(view, entry))
        return false;
    const MtX86Code code = { *view, arch->word_bytes };
    for (MtAddress next = entry; next - entry < MAX_BYTES;) {
        MtX86Instruction instruction;
        mt_x86_decode(&code, next, &instruction);
        next += instruction.size;
        if (instruction.flow == MT_X86_CALL && pc <= next)
            return true;
        /* musl's callee comes straight after it. */
        if (instruction.flow > MT_X86_CALL ||
            (instruction.flow == MT_X86_CALL && instruction.target - next < NEAR_BYTES &&
             instruction.target < pc))
            return false;
    }
    return false;
}

/* musl passes the function's result straight to exit. glibc's tables mark its own. */
static bool is_thread_start_64(const MtView *code, MtAddress address)
{
    return MT_VIEW_MATCHES(code, address, "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05");
}

static bool is_thread_start_32(const MtView *code, MtAddress address)
{
    return MT_VIEW_MATCHES(code, address, "\x89\xc3\x31\xc0\x40\xcd\x80");
}

static bool is_context_start_64(const MtView *code, MtAddress address)
{
    if (MT_VIEW_MATCHES(code, address, "\xf3\x0f\x1e\xfa")) /* endbr64 */
        address += 4;
    /* mov %rbx,%rsp; then mov (%rsp),%rdi or pop %rdi */
    return MT_VIEW_MATCHES(code, address, "\x48\x89\xdc\x48\x8b\x3c\x24") ||
           MT_VIEW_MATCHES(code, address, "\x48\x89\xdc\x5f");
}

static bool is_context_start_32(const MtView *code, MtAddress address)
{
    return MT_VIEW_MATCHES(code, address, "\x8d\x24\x9c"); /* lea (%esp,%ebx,4),%esp */
}

static const MtFrameRecord record_64 = { .ra_offset = 8, .cfa_offset = 16 };
static const MtFrameRecord record_32 = { .ra_offset = 4, .cfa_offset = 8 };

const MtArch mt_arch_x86_64 = {
    .word_bytes = 8,
    .slot_bytes = 8,
    .dwarf_sp = 7,
    .dwarf_fp = { 6, MT_NO_REGISTER },
    .frame_record_count = 1,
    .frame_records = &record_64,
    .analyse = mt_x86_analyse,
    .is_process_start = is_process_start,
    .signal_layout = { .fp = { 10 * 8 }, .sp = 15 * 8, .pc = 16 * 8 },
    .follows_call = follows_call,
    .sigreturn_at = sigreturn_at_64,
    .is_thread_start = is_thread_start_64,
    .is_context_start = is_context_start_64,
};

const MtArch mt_arch_i386 = {
    .word_bytes = 4,
    .slot_bytes = 4,
    .dwarf_sp = 4,
    .dwarf_fp = { 5, MT_NO_REGISTER },
    .frame_record_count = 1,
    .frame_records = &record_32,
    .analyse = mt_x86_analyse,
    .is_process_start = is_process_start,
    .signal_layout = { .fp = { 6 * 4 }, .sp = 7 * 4, .pc = 14 * 4 },
    .follows_call = follows_call,
    .sigreturn_at = sigreturn_at_32,
    .is_thread_start = is_thread_start_32,
    .is_context_start = is_context_start_32,
};
