/* Chooses a rule from the sources, in order of trust. */
#include "common/unwind/caller.h"
#include "common/unwind/eh-frame.h"
#include "common/unwind/work.h"

enum { LONGEST_SIGRETURN_BYTES = 9 };

size_t mt_unwind_work_bytes(void)
{
    return sizeof(MtWork);
}

static bool find_signal_rule(const MtArch *arch, const MtImage *code, const MtRegisters *frame,
                             MtRule *out)
{
    /* Another signal can interrupt the trampoline itself. */
    unsigned limit = frame->interrupted ? LONGEST_SIGRETURN_BYTES : 1;
    for (unsigned back = 0; back < limit; back += arch->mode_mask + 1U) {
        MtSigreturn found = arch->sigreturn_at(code, frame->pc - back);
        if (found.code_bytes > back) {
            *out = (MtRule){
                .kind = MT_RULE_SIGNAL,
                .base = MT_BASE_SP,
                .cfa_offset = found.registers_offset,
                .fp_saved = arch->dwarf_fp[1] == MT_NO_REGISTER ? 1 : 3,
                .source = MT_SOURCE_CODE,
            };
            return true;
        }
    }
    return false;
}

static bool leads_to_caller(const MtUnwinder *unwinder, const MtRule *rule,
                            const MtRegisters *frame)
{
    MtRegisters caller;
    return mt_unwind_step(unwinder->arch, &unwinder->stack, rule, frame, &caller) &&
           mt_unwind_is_return_address(unwinder, caller.pc);
}

/* Keeps `rule` if it is the first or if it works. Returns whether the search is over. */
static bool consider(const MtUnwinder *unwinder, const MtRegisters *frame, const MtRule *rule,
                     MtRule *best)
{
    bool is_entry = rule->kind == MT_RULE_ENTRY;
    if (!is_entry && !(unwinder->sources & rule->source))
        return false;
    bool works = is_entry || leads_to_caller(unwinder, rule, frame);
    if (works || best->kind == MT_RULE_NONE)
        *best = *rule;
    return works;
}

void mt_unwind_find_rule(const MtUnwinder *unwinder, const MtRegisters *frame, MtRule *out)
{
    static const MtRule entry = { .kind = MT_RULE_ENTRY,
                                  .base = MT_BASE_SP,
                                  .source = MT_SOURCE_CODE };
    const MtArch *arch = unwinder->arch;
    MtWork *work = unwinder->work;
    MtImage *code = &work->code;
    MtRule *rule = &work->candidate;

    *out = (MtRule){ .kind = MT_RULE_NONE, .base = MT_BASE_SP };
    const MtModule *module = mt_caller_find_code(unwinder, frame->pc, true, code);
    if (!module || find_signal_rule(arch, code, frame, out))
        return;
    if (arch->is_context_start(code, frame->pc) || arch->is_thread_start(code, frame->pc)) {
        *out = entry;
        return;
    }
    if (mt_eh_frame_find_rule(arch, module, frame, &work->cfi, rule) &&
        consider(unwinder, frame, rule, out))
        return;
    if (arch->rule_from_index && arch->rule_from_index(arch, module, frame->pc, rule) &&
        consider(unwinder, frame, rule, out))
        return;
    if (module->entry && frame->pc - module->entry < 128)
        *out = entry;
}
