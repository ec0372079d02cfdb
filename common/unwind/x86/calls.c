#include "common/unwind/x86/calls.h"

#include "common/unwind/x86/ties.h"

enum { MAX_CALLEE_STEPS = 1024 };

typedef enum { EXIT_UNKNOWN, EXIT_PLAIN, EXIT_POPS, EXIT_NONE } Exit;

/* Reads a callee up to its first return, or to a call that seems to end it. */
static Exit exit_of_callee(const MtX86Survey *self, const MtX86Block *call)
{
    if (!mt_x86_calls_own_code(call))
        return EXIT_UNKNOWN;
    MtAddress next = mt_x86_target_of(self, call), furthest = next;
    MtX86Instruction instruction = { 0 };
    for (unsigned steps = 0; steps < MAX_CALLEE_STEPS; steps++, next += instruction.size) {
        bool may_end = instruction.flow == MT_X86_CALL && furthest < next;
        mt_x86_decode(&self->code, next, &instruction);
        if (instruction.flow == MT_X86_RETURN)
            return instruction.role == MT_X86_POPS_RESULT ? EXIT_POPS : EXIT_PLAIN;
        if (may_end && (instruction.growth > 0 || instruction.role == MT_X86_PADDING))
            return EXIT_NONE;
        if (instruction.flow == MT_X86_FORK && instruction.target > furthest)
            furthest = instruction.target;
    }
    return EXIT_UNKNOWN;
}

bool mt_x86_may_pop_result(const MtX86Survey *self, const MtX86Block *call)
{
    return self->code.word == 4 && exit_of_callee(self, call) != EXIT_PLAIN;
}

bool mt_x86_has_arguments(const MtX86Survey *self, const MtX86Block *call)
{
    if (self->code.word == 4 || call->moves_sp)
        return self->code.word == 4 || call->growth > 0;
    while (!call->moves_sp && !call->is_target && call[-1].flow == MT_X86_CALL)
        call--;
    return call->growth > 0 && call->growth % MT_X86_ALIGNMENT == 0;
}

bool mt_x86_callee_returns(const MtX86Survey *self, const MtX86Block *call)
{
    for (const MtX86Block *other = self->blocks + 1; other + 1 < self->blocks + self->count;
         other++) {
        if (other[1].is_returned_to && other[1].pops_first && !other[1].is_target &&
            other->distance == call->distance)
            return true;
    }
    return !call->has_callee || exit_of_callee(self, call) == EXIT_PLAIN;
}

void mt_x86_doubt_last_callees(MtX86Survey *self)
{
    for (unsigned i = 1; i + 1 < self->count; i++) {
        const MtX86Block *last = &self->blocks[i], *next = last + 1;
        bool is_last = next->is_called || next->opens_record ||
                       (next->is_padded && (!next->is_target || mt_x86_is_frameless(self, i + 1)));
        if (!last->has_callee || last->ends_in_doubt || !is_last)
            continue;
        for (unsigned j = 1; j < self->count; j++)
            self->blocks[j].ends_in_doubt |= self->blocks[j].distance == last->distance;
    }
}
