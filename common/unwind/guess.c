/* Finds a caller without a rule. */
#include "common/unwind/caller.h"

enum { SCAN_LIMIT_SLOTS = 4096 };

static bool follow_record(const MtUnwinder *unwinder, const MtFrameRecord *record,
                          const MtRegisters *frame, MtRegisters *caller)
{
    const MtArch *arch = unwinder->arch;
    if ((frame->pc & arch->mode_mask) != record->mode || frame->fp[record->fp] < frame->sp)
        return false;
    MtRule rule = {
        .kind = MT_RULE_PLAIN,
        .base = record->fp,
        .cfa_offset = record->cfa_offset,
        .ra_offset = record->ra_offset - record->cfa_offset,
        .fp_saved = 1 << record->fp,
    };
    rule.fp_offset[record->fp] = record->fp_offset - record->cfa_offset;

    MtRegisters next;
    if (!mt_unwind_step(arch, &unwinder->stack, &rule, frame, &next) ||
        !mt_caller_is_plausible(unwinder, next.pc, true))
        return false;
    *caller = next;
    return true;
}

static bool accept_word(const MtUnwinder *unwinder, MtAddress word, MtAddress sp,
                        const MtRegisters *frame, MtRegisters *caller)
{
    MtAddress pc = mt_arch_strip(unwinder->arch, word);
    if (!mt_caller_is_plausible(unwinder, pc, false))
        return false;
    *caller = (MtRegisters){ .pc = pc, .sp = sp, .fp = { frame->fp[0], frame->fp[1] } };
    return true;
}

static bool scan(const MtUnwinder *unwinder, const MtRegisters *frame, MtRegisters *caller)
{
    const MtArch *arch = unwinder->arch;
    if (frame->interrupted && arch->has_link_register &&
        accept_word(unwinder, frame->lr, frame->sp, frame, caller))
        return true;

    MtAddress slot = frame->sp & ~(MtAddress)(arch->slot_bytes - 1);
    for (unsigned i = 0; i < SCAN_LIMIT_SLOTS; i++) {
        MtAddress word;
        if (!mt_stack_read(arch, &unwinder->stack, slot + mt_arch_slot_skew(arch), &word))
            return false;
        slot += arch->slot_bytes;
        if (accept_word(unwinder, word, slot, frame, caller))
            return true;
    }
    return false;
}

unsigned mt_unwind_guess(const MtUnwinder *unwinder, const MtRegisters *frame, MtRegisters *caller)
{
    const MtArch *arch = unwinder->arch;
    if (unwinder->sources & MT_SOURCE_FRAME_POINTER) {
        for (unsigned i = 0; i < arch->frame_record_count; i++) {
            if (follow_record(unwinder, &arch->frame_records[i], frame, caller))
                return MT_SOURCE_FRAME_POINTER;
        }
    }
    if (unwinder->sources & MT_SOURCE_SCAN && scan(unwinder, frame, caller))
        return MT_SOURCE_SCAN;
    return 0;
}
