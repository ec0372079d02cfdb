#include "collector/attach/machine.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

/* The indices of the words that ptrace gives. */
#if defined(__x86_64__)
enum { PC = 16, SP = 19, NUMBER = 10, RESULT = 10, ENTERED_NUMBER = 15, CALL_BYTES = 2 };
static const uint8_t argument_words[] = { 14, 13, 12, 7, 9, 8 };
static const uint8_t saved_words[] = { 10, 14, 13, 12, 7, 9, 8, 11, 6 };
#elif defined(__i386__)
enum { PC = 12, SP = 15, NUMBER = 6, RESULT = 6, ENTERED_NUMBER = 11, CALL_BYTES = 2 };
static const uint8_t argument_words[] = { 0, 1, 2, 3, 4, 5 };
static const uint8_t saved_words[] = { 6, 0, 1, 2, 3, 4, 5 };
#elif defined(__aarch64__)
enum { PC = 32, SP = 31, NUMBER = 8, RESULT = 0, STATUS = 33, BRANCH_TYPE_BITS = 3 << 10 };
static const uint8_t argument_words[] = { 0, 1, 2, 3, 4, 5 };
static const uint8_t saved_words[] = { 0, 1, 2, 3, 4, 5, 8 };
#elif defined(__arm__)
enum { PC = 15, SP = 13, NUMBER = 7, RESULT = 0, STATUS = 16 };
enum { THUMB_BIT = 1 << 5, IF_THEN_BITS = 0x0600fc00 };
static const uint8_t argument_words[] = { 0, 1, 2, 3, 4, 5 };
static const uint8_t saved_words[] = { 0, 1, 2, 3, 4, 5, 6, 7 };
#else
/* After a call that failed, the kernel has its number in the place of $zero, and its fourth
 * argument in that of $k0. o32 takes the last two arguments from the stack. */
enum { PC = 34, SP = 29, NUMBER = 2, RESULT = 2, ENTERED_NUMBER = 0, CALL_BYTES = 4 };
enum { HAS_FAILED = 7, FOURTH_ARGUMENT = 26 };
static const uint8_t argument_words[] = { 4, 5, 6, 7, 8, 9 };
static const uint8_t saved_words[] = { 32, 33, 2,  3,  4,  5,  6,  7,  8, 9,
                                       10, 11, 12, 13, 14, 15, 24, 25, 1 };
#endif

_Static_assert(sizeof saved_words == MT_FRAME_REGISTER_COUNT, "the stub restores each of them");

static bool transfer(pid_t tid, bool writes, MtMachine *machine)
{
#ifdef __aarch64__
    struct iovec set = { machine->words, sizeof machine->words };
    return !mt_ptrace(writes ? MT_TRACE_SET_REGISTER_SET : MT_TRACE_GET_REGISTER_SET, tid,
                      MT_REGISTER_SET_GENERAL, &set);
#else
    return !mt_ptrace(writes ? MT_TRACE_SET_REGISTERS : MT_TRACE_GET_REGISTERS, tid, 0,
                      machine->words);
#endif
}

bool mt_machine_read(pid_t tid, MtMachine *out)
{
    *out = (MtMachine){ 0 };
    return transfer(tid, false, out);
}

bool mt_machine_write(pid_t tid, const MtMachine *machine)
{
    MtMachine copy = *machine;
    return transfer(tid, true, &copy);
}

uintptr_t mt_machine_pc(const MtMachine *machine)
{
    return (uintptr_t)machine->words[PC];
}

uintptr_t mt_machine_sp(const MtMachine *machine)
{
    return (uintptr_t)machine->words[SP];
}

/* The kernel breaks off a restartable sequence only if it finds the pc inside it. */
static bool is_in_sequence(pid_t tid, uintptr_t pc)
{
    enum { GET_SEQUENCE_AREA = 0x420f, CURRENT_OFFSET = 8 };
    uint64_t area[3] = { 0 }, current = 0;
    struct {
        uint64_t version_and_flags, start, bytes;
    } sequence;
    mt_ptrace(GET_SEQUENCE_AREA, tid, sizeof area, area);
    return area[0] &&
           mt_ptrace_read(tid, (uintptr_t)area[0] + CURRENT_OFFSET, &current, sizeof current) &&
           current && mt_ptrace_read(tid, (uintptr_t)current, &sequence, sizeof sequence) &&
           pc - sequence.start < sequence.bytes;
}

bool mt_machine_can_be_restored(pid_t tid, const MtMachine *machine)
{
    /* Before Linux 4.8, MIPS emulates some instructions just below the stack pointer. */
    if (mt_machine_sp(machine) - mt_machine_pc(machine) < MT_FRAME_BYTES + MT_RED_ZONE_BYTES ||
        is_in_sequence(tid, mt_machine_pc(machine)))
        return false;
#if defined(__aarch64__)
    /* A call clears the upper parts of the scalable vectors. The header says if those are in use.
     */
    enum { SCALABLE_VECTORS = 0x405, STREAMING_VECTORS = 0x40b, FLAGS = 6, IS_IN_USE = 1 };
    static const unsigned sets[] = { SCALABLE_VECTORS, STREAMING_VECTORS };
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        uint16_t header[8] = { 0 };
        mt_ptrace(MT_TRACE_GET_REGISTER_SET, tid, sets[i],
                  &(struct iovec){ header, sizeof header });
        if (header[FLAGS] & IS_IN_USE && !mt_machine_rewound_call_bytes(tid, machine))
            return false;
    }
    return mt_machine_sp(machine) % 16 == 0;
#elif defined(__arm__)
    return !(machine->words[STATUS] & IF_THEN_BITS);
#else
    return true;
#endif
}

void mt_machine_set_call(MtMachine *machine, uintptr_t pc, uintptr_t sp, long number,
                         const long arguments[MT_CALL_ARGUMENTS])
{
    machine->words[PC] = (long)pc;
    machine->words[SP] = (long)sp;
    machine->words[NUMBER] = number;
    for (unsigned i = 0; i < MT_CALL_ARGUMENTS; i++)
        machine->words[argument_words[i]] = arguments[i];
        /* Otherwise the kernel would take the new registers for an interrupted call's. ARM sees
         * that the pc has changed. */
#if defined(__aarch64__)
    machine->words[STATUS] &= ~(long)BRANCH_TYPE_BITS;
#elif defined(__arm__)
    machine->words[STATUS] &= ~(long)THUMB_BIT;
#elif defined(__mips__)
    machine->words[ENTERED_NUMBER] = 0;
#else
    machine->words[ENTERED_NUMBER] = -1;
#endif
}

long mt_machine_result(const MtMachine *machine)
{
#ifdef __mips__
    if (machine->words[HAS_FAILED])
        return (long)-machine->words[RESULT];
#endif
    return (long)machine->words[RESULT];
}

#if defined(__arm__) || defined(__aarch64__)

void mt_machine_rewind(MtMachine *machine, long interrupted_with)
{
    /* A 64-bit kernel changes this register too, so programs do not count on it. */
    if (interrupted_with == MT_RESTART_WHERE_IT_WAS)
        machine->words[NUMBER] = SYS_restart_syscall;
}

unsigned mt_machine_rewound_call_bytes(pid_t tid, const MtMachine *machine)
{
#ifdef __arm__
    unsigned bytes = machine->words[STATUS] & THUMB_BIT ? 2 : 4;
#else
    unsigned bytes = 4;
#endif
    return mt_call_is_at(tid, mt_machine_pc(machine), bytes, sizeof(long) == 8) ? bytes : 0;
}

#else

void mt_machine_rewind(MtMachine *machine, long interrupted_with)
{
    interrupted_with = mt_machine_result(machine);
#ifdef __mips__
    bool is_in_call = machine->words[ENTERED_NUMBER] && machine->words[HAS_FAILED];
#else
    bool is_in_call = machine->words[ENTERED_NUMBER] >= 0;
#endif
    bool resumes = interrupted_with == MT_RESTART_WHERE_IT_WAS;
    if (!is_in_call || (!resumes && (interrupted_with > MT_RESTART_IF_ASKED ||
                                     interrupted_with < MT_RESTART_UNLESS_HANDLED)))
        return;
    machine->words[NUMBER] = resumes ? SYS_restart_syscall : machine->words[ENTERED_NUMBER];
    machine->words[PC] -= CALL_BYTES;
#ifdef __mips__
    machine->words[HAS_FAILED] = machine->words[FOURTH_ARGUMENT];
#endif
}

unsigned mt_machine_rewound_call_bytes(pid_t tid, const MtMachine *machine)
{
    (void)tid;
    (void)machine;
    return 0;
}

#endif

void mt_machine_save(const MtMachine *machine, MtFrameWord out[MT_FRAME_REGISTER_COUNT + 1])
{
    for (unsigned i = 0; i < MT_FRAME_REGISTER_COUNT; i++)
        out[i] = (MtFrameWord)machine->words[saved_words[i]];
    out[MT_FRAME_REGISTER_COUNT] = (MtFrameWord)machine->words[PC];
#ifdef __arm__
    out[MT_FRAME_REGISTER_COUNT] |= !!(machine->words[STATUS] & THUMB_BIT);
#endif
}

size_t mt_machine_make_stub(const MtMachine *machine, uintptr_t address,
                            uint8_t out[MT_MAX_STUB_BYTES])
{
    size_t size = (uintptr_t)mt_stub_end - (uintptr_t)mt_stub_start;
    memcpy(out, mt_stub_start, size);
    uintptr_t pc = mt_machine_pc(machine);
#if defined(__x86_64__)
    (void)address;
    memcpy(&out[size - sizeof pc], &pc, sizeof pc);
#elif defined(__aarch64__)
    enum { BRANCH = 0x14000000, REACH_BYTES = 128 << 20 };
    uintptr_t distance = pc - (address + size - sizeof(uint32_t));
    uint32_t branch = BRANCH | (distance / 4 & (2 * REACH_BYTES / 4 - 1));
    memcpy(&out[size - sizeof branch], &branch, sizeof branch);
    if (distance + REACH_BYTES >= 2 * REACH_BYTES)
        return 0;
#else
    (void)address;
    (void)pc;
#endif
    return size;
}
