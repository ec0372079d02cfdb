/* Moves from a frame to its caller by the cached rule. */
#pragma once

#include "preload/stack/bounds.h"
#include "preload/stack/frames.h"

/* Applies a plain rule to `registers`. Returns the address of the slot that held the return
 * address. Returns NULL, and changes nothing, if the frame needs mt_step_slowly(). */
MT_INLINE const MtAddress *mt_step_quickly(const MtFrame *frame, MtAddress stack_end,
                                           MtRegisters *registers)
{
    const MtRule *rule = &frame->rule;
    MtAddress cfa = registers->sp;
    if (MT_UNLIKELY(rule->base != MT_BASE_SP))
        cfa = rule->base == MT_BASE_FP0 ? registers->fp[0] : registers->fp[1];
    cfa += (MtAddress)rule->cfa_offset;
    if (MT_UNLIKELY(!frame->reach || cfa > stack_end || cfa < registers->sp + frame->reach ||
                    cfa % sizeof cfa))
        return NULL;

    const MtAddress *slot = (const MtAddress *)(cfa + (MtAddress)rule->ra_offset);
    registers->pc = mt_unwind_strip(*slot);
    registers->sp = cfa;
    if (rule->fp_saved & 1)
        registers->fp[0] = *(const MtAddress *)(cfa + (MtAddress)rule->fp_offset[0]);
    if (rule->fp_saved & 2)
        registers->fp[1] = *(const MtAddress *)(cfa + (MtAddress)rule->fp_offset[1]);
    return slot;
}

/* Applies any rule to `registers`. It may extend `bounds`, and replaces them after a signal frame.
 * Returns false, with `registers` unchanged, if there is no rule or it fails. */
bool mt_step_slowly(const MtFrame *frame, MtBounds *bounds, MtRegisters *registers);

/* The frame at `registers`, or NULL if none can be there. */
const MtFrame *mt_step_find_frame(const MtRegisters *registers, MtBounds *bounds);

/* Guesses the caller and moves `registers` to it. Returns its frame and MtHow, or NULL. */
const MtFrame *mt_step_guess(MtBounds *bounds, MtRegisters *registers, unsigned *how);
