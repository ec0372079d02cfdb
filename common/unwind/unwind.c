/* Chooses a rule from the sources, in order of trust. */
#include "common/unwind/caller.h"
#include "common/unwind/eh-frame.h"
#include "common/unwind/work.h"

enum { LONGEST_SIGRETURN_BYTES = 9 };

static const MtRule entry_rule = { .kind = MT_RULE_ENTRY,
                                   .base = MT_BASE_SP,
                                   .source = MT_SOURCE_CODE };

size_t mt_unwind_work_bytes(void)
{
    return sizeof(MtWork);
}

static bool find_signal_rule(const MtArch *arch, const MtView *code, const MtRegisters *frame,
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

/* Whether `sp` is where the kernel put it: at argc, then as many pointers, then NULL. */
static bool is_initial_stack(const MtUnwinder *unwinder, MtAddress sp)
{
    const MtArch *arch = unwinder->arch;
    MtAddress count, first, end;
    return mt_stack_read(arch, &unwinder->stack, sp, &count) && count &&
           mt_stack_read(arch, &unwinder->stack, sp + arch->word_bytes, &first) && first > sp &&
           mt_stack_read(arch, &unwinder->stack, sp + (count + 1) * arch->word_bytes, &end) && !end;
}

/* uClibc's start-up code for ARM pushes three arguments, the first in place of argc. That one is
 * the address of the word above it. */
static bool is_uclibc_initial_stack(const MtUnwinder *unwinder, MtAddress sp)
{
    MtAddress slot = sp + 2 * (MtAddress)unwinder->arch->word_bytes, end;
    return mt_stack_read(unwinder->arch, &unwinder->stack, slot, &end) &&
           end == slot + unwinder->arch->word_bytes;
}

/* Keeps `rule` if it is the first or if it works. Returns whether the search is over. */
static bool consider(const MtUnwinder *unwinder, const MtRegisters *frame, const MtRule *rule,
                     MtRule *best)
{
    MtRegisters *caller = &((MtWork *)unwinder->work)->caller;
    bool steps = mt_unwind_step(unwinder->arch, &unwinder->stack, rule, frame, caller);
    if (rule->kind == MT_RULE_ENTRY || (steps && !caller->pc && !caller->fp[0] &&
                                        (is_initial_stack(unwinder, caller->sp) ||
                                         is_uclibc_initial_stack(unwinder, caller->sp)))) {
        *best = entry_rule;
        best->source = rule->source;
        return true;
    }
    if (!(unwinder->sources & rule->source))
        return false;
    bool works = steps && mt_unwind_is_return_address(unwinder, caller->pc);
    if (works || best->kind == MT_RULE_NONE)
        *best = *rule;
    return works;
}

static bool consider_index(const MtUnwinder *unwinder, const MtModule *module,
                           const MtRegisters *frame, MtRule *best)
{
    const MtArch *arch = unwinder->arch;
    MtRule *rule = &((MtWork *)unwinder->work)->candidate;
    return arch->rule_from_index && arch->rule_from_index(arch, module, frame->pc, rule) &&
           consider(unwinder, frame, rule, best);
}

static bool consider_code(const MtUnwinder *unwinder, const MtRegisters *frame, MtRule *best)
{
    const MtArch *arch = unwinder->arch;
    MtWork *work = unwinder->work;
    if (!(unwinder->sources & MT_SOURCE_CODE) && !arch->starts_with_jump)
        return false;
    arch->analyse(arch, &work->code, frame, &work->analyser, &work->rules);
    for (unsigned i = 0; i < work->rules.count; i++) {
        if (consider(unwinder, frame, &work->rules.rules[i], best))
            return true;
    }
    return false;
}

void mt_unwind_find_rule(const MtUnwinder *unwinder, const MtRegisters *frame, MtRule *out)
{
    const MtArch *arch = unwinder->arch;
    MtWork *work = unwinder->work;
    const MtView *code = &work->code;

    *out = (MtRule){ .kind = MT_RULE_NONE, .base = MT_BASE_SP };
    const MtModule *module = mt_caller_find_code(unwinder, frame->pc, true, &work->code);
    if (!module || find_signal_rule(arch, code, frame, out))
        return;
    if (arch->is_context_start(code, frame->pc) || arch->is_thread_start(code, frame->pc) ||
        (module->entry &&
         arch->is_process_start(arch, code, module->entry, frame->pc, &work->analyser))) {
        *out = entry_rule;
        return;
    }
    if (mt_eh_frame_find_rule(arch, module, frame, &work->cfi, &work->candidate) &&
        consider(unwinder, frame, &work->candidate, out))
        return;
    /* ARM's index describes only a function's body, so between calls the code knows better. */
    if (!frame->interrupted && consider_index(unwinder, module, frame, out))
        return;
    if (!consider_code(unwinder, frame, out) && frame->interrupted)
        consider_index(unwinder, module, frame, out);
}
