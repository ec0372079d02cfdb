#include "preload/stack/step.h"

#include "preload/base/settings.h"

/* How much of a foreign stack is tested before anything but a plain rule reads it. */
enum { LOOK_AHEAD_BYTES = 8 << 10 };

/* Nothing tells where a foreign stack ends, so a walk that keeps guessing has probably left it. */
enum { MAX_FOREIGN_GUESSES = 4 };

bool mt_step_slowly(const MtFrame *frame, MtBounds *bounds, MtRegisters *registers)
{
    const MtRule *rule = &frame->rule;
    if (rule->kind == MT_RULE_NONE || rule->kind == MT_RULE_ENTRY)
        return false;
    MtAddress base = rule->base == MT_BASE_SP ? registers->sp : registers->fp[rule->base];
    mt_bounds_extend(bounds, rule->kind == MT_RULE_PLAIN ? base + (MtAddress)rule->cfa_offset
                                                         : registers->sp + LOOK_AHEAD_BYTES);
    MtRegisters caller;
    if (!mt_unwind_step(mt_arch_native(), &bounds->span, rule, registers, &caller))
        return false;
    *registers = caller;
    if (rule->kind == MT_RULE_SIGNAL)
        mt_bounds_find(caller.sp, bounds);
    return true;
}

const MtFrame *mt_step_find_frame(const MtRegisters *registers, MtBounds *bounds)
{
    MtFrame *_Atomic *link;
    const MtFrame *frame = mt_frames_search(registers->pc, registers->interrupted, &link);
    if (frame)
        return frame;
    mt_bounds_extend(bounds, registers->sp + LOOK_AHEAD_BYTES);
    return mt_frames_learn(registers, &bounds->span);
}

const MtFrame *mt_step_guess(MtBounds *bounds, MtRegisters *registers, unsigned *how)
{
    if (!bounds->is_own && mt_settings.unwind == MT_UNWIND_AUTO &&
        bounds->guesses++ == MAX_FOREIGN_GUESSES)
        return NULL;
    MtRegisters caller;
    mt_bounds_extend(bounds, registers->sp + LOOK_AHEAD_BYTES);
    *how = mt_frames_guess_caller(registers, &bounds->span, &caller);
    if (!*how)
        return NULL;
    *registers = caller;
    return mt_step_find_frame(registers, bounds);
}
