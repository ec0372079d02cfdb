#include "collector/pause/interrupted-call.h"

#include "collector/base/procfs.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* The kernel turns this result into EINTR if a handler runs, and otherwise repeats the call. */
enum { RESTART_UNLESS_HANDLED = 514 };

/* The same, but the call goes on where it was, by restart_syscall. */
enum { RESUME_UNLESS_HANDLED = 516 };

/* close() has released its descriptor even if it fails, so it must not be repeated. This is its
 * number in the 32-bit ABIs of x86 and ARM. */
enum { NARROW_CLOSE = 6 };

bool mt_call_peek_first_argument(uint32_t tid, unsigned long *out)
{
#ifdef __aarch64__
    char text[64] = "";
    uint64_t value = 0;
    bool is_read = mt_procfs_read_text(tid, "syscall", text, sizeof text) && *text != '-' &&
                   mt_procfs_find_number(text, " 0x", 16, &value);
    *out = value;
    return is_read;
#else
    (void)tid;
    *out = 0;
    return false;
#endif
}

#if defined(__x86_64__) || defined(__i386__)

/* Words of the tracer's struct user, whatever the thread's ABI is. */
#ifdef __x86_64__
enum { RESULT = 10, NUMBER = 15, OWN_REGISTER_BYTES = 216 };
static const uint8_t argument_words[MT_CALL_ARGUMENTS] = { 14, 13, 12, 7, 9, 8 };
#else
enum { RESULT = 6, NUMBER = 11, OWN_REGISTER_BYTES = 68 };
static const uint8_t argument_words[MT_CALL_ARGUMENTS] = { 0, 1, 2, 3, 4, 5 };
#endif

static long read_word(pid_t tid, unsigned index)
{
    long word = -1;
    mt_ptrace(MT_TRACE_PEEK_USER, tid, index * sizeof word, &word);
    return word;
}

/* The number is -1 outside a call, and after a handler. */
bool mt_call_find(const MtThreadRegisters *registers, const MtCallHints *hints, MtCall *out)
{
    (void)hints;
    pid_t tid = (pid_t)registers->tid;
    *out = (MtCall){ .tid = tid,
                     .is_own_abi = registers->general_bytes == OWN_REGISTER_BYTES,
                     .number = read_word(tid, NUMBER) };
    if (out->number < 0 || read_word(tid, RESULT) != -EINTR)
        return false;
    for (unsigned i = 0; i < MT_CALL_ARGUMENTS; i++)
        out->arguments[i] = (unsigned long)read_word(tid, argument_words[i]);
    return out->number != (out->is_own_abi ? SYS_close : NARROW_CLOSE);
}

static bool would_resume(pid_t tid)
{
    return read_word(tid, NUMBER) >= 0 && read_word(tid, RESULT) == -RESUME_UNLESS_HANDLED;
}

void mt_call_finish(const MtCall *call, int result)
{
    mt_ptrace(MT_TRACE_POKE_USER, call->tid, RESULT * sizeof(long), (void *)(intptr_t)result);
}

#elif defined(__mips__)

/* PTRACE_GETREGS has 64 bits for each register in every ABI. After a call that failed, the kernel
 * has its number in the place of $zero, and its fourth argument in that of $k0. */
enum { NUMBER = 0, RESULT = 2, FIRST_ARGUMENT = 4, HAS_FAILED = 7, FOURTH_ARGUMENT = 26, SP = 29 };
enum { REGISTER_COUNT = 38, NUMBERS_PER_ABI = 1000, O32_INDIRECT = 4000 };
enum { O32_CLOSE = O32_INDIRECT + NARROW_CLOSE, N64_CLOSE = 5003, N32_CLOSE = 6003 };

bool mt_call_find(const MtThreadRegisters *registers, const MtCallHints *hints, MtCall *out)
{
    (void)hints;
    pid_t tid = (pid_t)registers->tid;
    uint64_t words[REGISTER_COUNT];
    if (mt_ptrace(MT_TRACE_GET_REGISTERS, tid, 0, words) || !words[NUMBER] ||
        words[HAS_FAILED] != 1 || words[RESULT] != EINTR)
        return false;
    words[HAS_FAILED] = words[FOURTH_ARGUMENT];
    uint64_t *arguments = &words[FIRST_ARGUMENT];
    if (words[NUMBER] / NUMBERS_PER_ABI == O32_INDIRECT / NUMBERS_PER_ABI) {
        uint32_t stack[MT_CALL_ARGUMENTS + 1] = { 0 };
        mt_ptrace_read(tid, (uint32_t)words[SP], stack, sizeof stack);
        for (unsigned i = 4; i <= MT_CALL_ARGUMENTS; i++)
            arguments[i] = stack[i];
    }
    *out =
        (MtCall){ .tid = tid,
                  .number = (long)(words[NUMBER] == O32_INDIRECT ? *arguments++ : words[NUMBER]) };
    out->is_own_abi = out->number / NUMBERS_PER_ABI == SYS_close / NUMBERS_PER_ABI;
    for (unsigned i = 0; i < MT_CALL_ARGUMENTS; i++)
        out->arguments[i] = (unsigned long)arguments[i];
    return out->number != O32_CLOSE && out->number != N64_CLOSE && out->number != N32_CLOSE;
}

static bool would_resume(pid_t tid)
{
    uint64_t words[REGISTER_COUNT];
    return !mt_ptrace(MT_TRACE_GET_REGISTERS, tid, 0, words) && words[NUMBER] &&
           words[HAS_FAILED] == 1 && words[RESULT] == RESUME_UNLESS_HANDLED;
}

void mt_call_finish(const MtCall *call, int result)
{
    uint64_t words[REGISTER_COUNT];
    if (mt_ptrace(MT_TRACE_GET_REGISTERS, call->tid, 0, words))
        return;
    words[RESULT] = (uint64_t)-result;
    words[HAS_FAILED] = result != 0;
    mt_ptrace(MT_TRACE_SET_REGISTERS, call->tid, 0, words);
}

#endif

#if !defined(__arm__) && !defined(__aarch64__)

/* These kernels look at the result after the stop. */
void mt_call_restart(const MtCall *call)
{
    mt_call_finish(call, -RESTART_UNLESS_HANDLED);
}

void mt_call_yield_to_handler(const MtCall *call)
{
    (void)call;
}

void mt_call_avoid_resuming(const MtThreadRegisters *registers)
{
    if (would_resume((pid_t)registers->tid))
        mt_call_restart(&(MtCall){ .tid = (pid_t)registers->tid });
}

#else

/* These kernels decide about a restart before the stop, so the tracer must step back itself. */
enum { NUMBER_32 = 7, PC_32 = 15, STATUS_32 = 16, FIRST_ARGUMENT_32 = 17, THUMB_BIT = 1 << 5 };
enum { NUMBER_64 = 8, PC_64 = 32, SET_CALL_NUMBER = 0x404 };

typedef union {
    uint32_t narrow[18];
    uint64_t wide[34];
} Words;

typedef struct {
    Words words;
    bool is_wide;
    uint64_t pc;
    unsigned call_bytes; /* The length of the instruction that makes a call. */
} State;

static State state_of(const MtThreadRegisters *registers)
{
    State state = { .is_wide = registers->general_bytes == sizeof state.words.wide };
    memcpy(&state.words, registers->bytes, sizeof state.words);
    state.pc = state.is_wide ? state.words.wide[PC_64] : state.words.narrow[PC_32];
    state.call_bytes = !state.is_wide && state.words.narrow[STATUS_32] & THUMB_BIT ? 2 : 4;
    return state;
}

bool mt_call_is_at(pid_t tid, uintptr_t address, unsigned bytes, bool is_wide)
{
    uint8_t code[4] = { 0 };
    mt_ptrace_read(tid, address, code, bytes);
    uint32_t word = code[0] | code[1] << 8 | code[2] << 16 | (uint32_t)code[3] << 24;
    if (is_wide)
        return word == 0xd4000001;
    return bytes == 2 ? word == 0xdf00 : (word & 0x0fffffff) == 0x0f000000;
}

/* The result has replaced it. AArch64 shows its copy only in /proc, and only while it has a call's
 * number, which it has forgotten by now. Kernels from mid-2026 on replace the copy with the result
 * when they are given a number. */
static bool recover_first_argument(MtCall *call)
{
    int number = (int)call->number;
    struct iovec set = { &number, sizeof number };
    if (mt_ptrace(MT_TRACE_SET_REGISTER_SET, call->tid, SET_CALL_NUMBER, &set))
        return false;
    bool is_read = mt_call_peek_first_argument((uint32_t)call->tid, &call->arguments[0]);
    number = -1;
    mt_ptrace(MT_TRACE_SET_REGISTER_SET, call->tid, SET_CALL_NUMBER, &set);
    return is_read && (long)call->arguments[0] != -EINTR;
}

bool mt_call_find(const MtThreadRegisters *registers, const MtCallHints *hints, MtCall *out)
{
    const State state = state_of(registers);
    const Words *words = &state.words;
    *out = (MtCall){
        .tid = (pid_t)registers->tid,
        .is_own_abi = state.is_wide == (sizeof(long) == sizeof(uint64_t)),
        .number = (long)(state.is_wide ? words->wide[NUMBER_64] : words->narrow[NUMBER_32]),
        .pc = state.pc,
    };
    int64_t result = state.is_wide ? (int64_t)words->wide[0] : (int32_t)words->narrow[0];
    if (result != -EINTR || hints->may_follow_handler ||
        !mt_call_is_at(out->tid, (uintptr_t)state.pc - state.call_bytes, state.call_bytes,
                       state.is_wide) ||
        out->number == (out->is_own_abi ? SYS_close : NARROW_CLOSE))
        return false;
    for (unsigned i = 1; i < MT_CALL_ARGUMENTS; i++)
        out->arguments[i] = (unsigned long)(state.is_wide ? words->wide[i] : words->narrow[i]);
    out->arguments[0] = hints->first_argument;
    if (state.is_wide)
        return hints->has_first_argument || recover_first_argument(out);
    out->arguments[0] = words->narrow[FIRST_ARGUMENT_32];
    return words->narrow[FIRST_ARGUMENT_32] != UINT32_MAX; /* As an interrupt leaves it. */
}

static void place(const MtCall *call, bool is_before, long first_register)
{
    MtThreadRegisters registers;
    if (mt_registers_read(call->tid, &registers))
        return;
    State state = state_of(&registers);
    if (state.pc != call->pc && state.pc != call->pc - state.call_bytes)
        return;
    uint64_t pc = call->pc - (is_before ? state.call_bytes : 0);
    if (state.is_wide) {
        state.words.wide[0] = (uint64_t)first_register;
        state.words.wide[PC_64] = pc;
    } else {
        state.words.narrow[0] = (uint32_t)first_register;
        state.words.narrow[PC_32] = (uint32_t)pc;
    }
    struct iovec set = { &state.words, registers.general_bytes };
    if (mt_ptrace(MT_TRACE_SET_REGISTER_SET, call->tid, MT_REGISTER_SET_GENERAL, &set))
        mt_ptrace(MT_TRACE_SET_REGISTERS, call->tid, 0, &state.words);
}

void mt_call_restart(const MtCall *call)
{
    place(call, true, (long)call->arguments[0]);
}

void mt_call_yield_to_handler(const MtCall *call)
{
    place(call, false, -EINTR);
}

void mt_call_finish(const MtCall *call, int result)
{
    place(call, false, result);
}

/* A call without a timeout has no need of restart_syscall, but for poll. */
static bool would_resume(long number, const State *state)
{
    enum { NANOSLEEP_32 = 162, POLL_32 = 168, FUTEX_32 = 240, CLOCK_SLEEP_32 = 265 };
    enum { CLOCK_SLEEP_TIME64 = 407, FUTEX_TIME64 = 422, ABSOLUTE_TIME = 1 };
    enum { FUTEX_64 = 98, NANOSLEEP_64 = 101, CLOCK_SLEEP_64 = 115 };
    const Words *words = &state->words;
    if (state->is_wide)
        return number == NANOSLEEP_64 || (number == FUTEX_64 && words->wide[3]) ||
               (number == CLOCK_SLEEP_64 && !(words->wide[1] & ABSOLUTE_TIME));
    return number == NANOSLEEP_32 || number == POLL_32 ||
           ((number == FUTEX_32 || number == FUTEX_TIME64) && words->narrow[3]) ||
           ((number == CLOCK_SLEEP_32 || number == CLOCK_SLEEP_TIME64) &&
            !(words->narrow[1] & ABSOLUTE_TIME));
}

/* The kernel resumes the call unless the pc has moved, so the call can only be made to fail. */
void mt_call_avoid_resuming(const MtThreadRegisters *registers)
{
    const State state = state_of(registers);
    const MtCall call = { .tid = (pid_t)registers->tid, .pc = state.pc + state.call_bytes };
    long number =
        (long)(state.is_wide ? state.words.wide[NUMBER_64] : state.words.narrow[NUMBER_32]);
    if (would_resume(number, &state) &&
        mt_call_is_at(call.tid, (uintptr_t)state.pc, state.call_bytes, state.is_wide))
        mt_call_finish(&call, -EINTR);
}

#endif
