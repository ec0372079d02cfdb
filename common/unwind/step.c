/* Applies rules to a stack. */
#include "common/unwind/base/arch.h"
#include "common/unwind/unwind.h"

enum { CPSR_THUMB_BIT = 5 };

static bool step_signal(const MtArch *arch, const MtSpan *stack, MtAddress saved, MtRegisters *out)
{
    const MtSignalLayout *layout = &arch->signal_layout;
    saved = mt_address_add(saved, mt_arch_slot_skew(arch));
    if (!mt_stack_read(arch, stack, saved + layout->pc, &out->pc) ||
        !mt_stack_read(arch, stack, saved + layout->sp, &out->sp))
        return false;
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (arch->dwarf_fp[i] != MT_NO_REGISTER &&
            !mt_stack_read(arch, stack, saved + layout->fp[i], &out->fp[i]))
            return false;
    }
    if (arch->has_link_register && !mt_stack_read(arch, stack, saved + layout->lr, &out->lr))
        return false;
    if (layout->thumb_status) {
        MtAddress status;
        if (!mt_stack_read(arch, stack, saved + layout->thumb_status, &status))
            return false;
        out->pc |= status >> CPSR_THUMB_BIT & 1;
    }
    out->interrupted = true;
    return true;
}

static bool step_call(const MtArch *arch, const MtSpan *stack, const MtRule *rule,
                      const MtRegisters *frame, MtRegisters *out)
{
    MtAddress base = rule->base < MT_BASE_SP ? frame->fp[rule->base] : frame->sp;
    MtAddress cfa = mt_address_add(base, rule->cfa_offset);
    unsigned form = rule->kind == MT_RULE_SPECIAL ? rule->form : 0;
    if (form == MT_FORM_REALIGNED && !mt_stack_read(arch, stack, cfa, &cfa))
        return false;

    if (form == MT_FORM_LINK_REGISTER) {
        if (!frame->interrupted || cfa < frame->sp)
            return false;
        out->pc = frame->lr;
    } else if (cfa <= frame->sp ||
               !mt_stack_read(arch, stack, mt_address_add(cfa, rule->ra_offset), &out->pc)) {
        return false;
    }

    MtAddress slots = form == MT_FORM_REALIGNED ? base : cfa;
    for (unsigned i = 0; i < MT_FRAME_REGISTERS; i++) {
        if (rule->fp_saved >> i & 1 &&
            !mt_stack_read(arch, stack, mt_address_add(slots, rule->fp_offset[i]), &out->fp[i]))
            return false;
    }
    out->pc = mt_arch_strip(arch, out->pc);
    out->sp = cfa;
    return true;
}

bool mt_unwind_step(const MtArch *arch, const MtSpan *stack, const MtRule *rule,
                    const MtRegisters *frame, MtRegisters *caller)
{
    MtRegisters next = { .fp = { frame->fp[0], frame->fp[1] } };
    bool stepped = false;
    if (rule->kind == MT_RULE_SIGNAL)
        stepped = step_signal(arch, stack, mt_address_add(frame->sp, rule->cfa_offset), &next);
    else if (rule->kind == MT_RULE_PLAIN || rule->kind == MT_RULE_SPECIAL)
        stepped = step_call(arch, stack, rule, frame, &next);
    if (stepped)
        *caller = next;
    return stepped;
}

size_t mt_unwind_signal_registers_end(const MtArch *arch, const MtRule *rule)
{
    /* One of these two comes last on every architecture. */
    const MtSignalLayout *layout = &arch->signal_layout;
    size_t last = layout->pc > layout->lr ? layout->pc : layout->lr;
    return (size_t)rule->cfa_offset + last + arch->slot_bytes;
}
