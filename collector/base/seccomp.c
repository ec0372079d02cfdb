#include "collector/base/seccomp.h"

#include "common/arch/arch.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From linux/ptrace.h, seccomp.h and filter.h, which a musl toolchain may lack. */
enum { GET_FILTER = 0x420c, NUMBER_OFFSET = 0, ABI_OFFSET = 4 };
enum { ACTION_SHIFT = 16, ACTION_FAIL = 0x0005, ACTION_LOG = 0x7ffc, ACTION_ALLOW = 0x7fff };
enum { CLASS_MASK = 7, CLASS_LOAD = 0, CLASS_COMPUTE = 4, CLASS_JUMP = 5, CLASS_RETURN = 6 };
enum { LOAD_WORD = 0x20, LOAD_CONSTANT = 0x00, AND_CONSTANT = 0x54, COPY_FROM_X = 0x87 };
enum { JUMP = 0x05, IF_EQUAL = 0x15, IF_ABOVE = 0x25, IF_AT_LEAST = 0x35, IF_ANY_BIT = 0x45 };
enum { RETURN_CONSTANT = 0x06 };

/* What is known of the accumulator before a step. The other registers are taken to be unknown. */
typedef struct {
    enum { UNREACHED, KNOWN, UNKNOWN } state;
    uint32_t value;
} Value;

static Value known(uint32_t value)
{
    return (Value){ KNOWN, value };
}

static Value compute(const MtFilterStep *step, Value before, uint32_t number)
{
    unsigned class = step->code & CLASS_MASK;
    if (step->code == LOAD_WORD && step->operand == NUMBER_OFFSET)
        return known(number);
    if (step->code == LOAD_WORD && step->operand == ABI_OFFSET)
        return known(MT_ARCH_AUDIT_NUMBER);
    if (step->code == LOAD_CONSTANT)
        return known(step->operand);
    if (step->code == AND_CONSTANT)
        return (Value){ before.state, before.value & step->operand };
    bool changes = class == CLASS_LOAD || class == CLASS_COMPUTE || step->code == COPY_FROM_X;
    return changes ? (Value){ .state = UNKNOWN } : before;
}

static bool can_go(const MtFilterStep *step, Value before, bool outcome)
{
    if (before.state != KNOWN)
        return true;
    switch (step->code) {
    case IF_EQUAL:
        return (before.value == step->operand) == outcome;
    case IF_ABOVE:
        return (before.value > step->operand) == outcome;
    case IF_AT_LEAST:
        return (before.value >= step->operand) == outcome;
    case IF_ANY_BIT:
        return !!(before.value & step->operand) == outcome;
    default:
        return true;
    }
}

static bool reach(Value *values, size_t count, uint64_t index, Value value)
{
    if (index >= count)
        return false;
    Value *old = &values[index];
    if (old->state == UNREACHED)
        *old = value;
    else if (value.state != KNOWN || value.value != old->value)
        old->state = UNKNOWN;
    return true;
}

static MtVerdict judge_return(const MtFilterStep *step)
{
    uint32_t action = step->code == RETURN_CONSTANT ? step->operand >> ACTION_SHIFT : 0;
    if (action == ACTION_ALLOW || action == ACTION_LOG)
        return MT_FILTER_ALLOWS;
    return action == ACTION_FAIL ? MT_FILTER_MAY_FAIL : MT_FILTER_MAY_KILL;
}

static MtVerdict worse(MtVerdict one, MtVerdict other)
{
    return one > other ? one : other;
}

/* A filter jumps only forwards, so one pass follows all of its paths. */
MtVerdict mt_filter_judge(const MtFilterStep *steps, size_t count, uint32_t number)
{
    static Value values[MT_MAX_FILTER_STEPS];
    MtVerdict verdict = MT_FILTER_ALLOWS;
    bool is_sound = count && count <= MT_MAX_FILTER_STEPS;
    for (size_t i = 0; is_sound && i < count; i++)
        values[i] = i ? (Value){ .state = UNREACHED } : known(0);
    for (size_t i = 0; is_sound && i < count; i++) {
        const MtFilterStep *step = &steps[i];
        const Value before = values[i];
        if (before.state == UNREACHED)
            continue;
        if ((step->code & CLASS_MASK) == CLASS_RETURN)
            verdict = worse(verdict, judge_return(step));
        else if (step->code == JUMP)
            is_sound = reach(values, count, i + 1 + (uint64_t)step->operand, before);
        else if ((step->code & CLASS_MASK) == CLASS_JUMP)
            is_sound = (!can_go(step, before, true) ||
                        reach(values, count, i + 1 + step->if_true, before)) &&
                       (!can_go(step, before, false) ||
                        reach(values, count, i + 1 + step->if_false, before));
        else
            is_sound = reach(values, count, i + 1, compute(step, before, number));
    }
    return is_sound ? verdict : MT_FILTER_MAY_KILL;
}

void mt_seccomp_judge(uint32_t tid, const uint32_t *numbers, unsigned count, MtVerdict *out)
{
    static MtFilterStep steps[MT_MAX_FILTER_STEPS];
    for (long filter = 0, step_count = 0; step_count >= 0; filter++) {
        step_count = syscall(SYS_ptrace, (long)GET_FILTER, (long)tid, filter, steps);
        if (step_count < 0 && filter && errno == ENOENT)
            return;
        for (unsigned i = 0; i < count; i++) {
            MtVerdict verdict = step_count < 0
                                    ? MT_FILTER_UNREADABLE
                                    : mt_filter_judge(steps, (size_t)step_count, numbers[i]);
            out[i] = filter ? worse(out[i], verdict) : verdict;
        }
    }
}
