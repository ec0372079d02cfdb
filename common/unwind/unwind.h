/* Works out how to get from a stack frame to its caller.
 *
 * The unwinder is pure: registers, bounded views of memory and a module table go in, a rule or a
 * caller comes out. It makes no system call, allocates nothing and has no global state, so every
 * architecture's code runs on any host. Callers cache each rule by its address. */
#pragma once

#include "common/unwind/base/types.h"

extern const MtArch mt_arch_x86_64, mt_arch_i386, mt_arch_aarch64, mt_arch_arm;
extern const MtArch mt_arch_mips_o32_le, mt_arch_mips_n32_le, mt_arch_mips_n64_le;
extern const MtArch mt_arch_mips_o32_be, mt_arch_mips_n32_be, mt_arch_mips_n64_be;

/* The ABI that this code was compiled for. */
const MtArch *mt_arch_native(void);

typedef struct {
    const MtArch *arch;
    unsigned sources; /* The MtSource bits that may be used. */
    MtSpan stack;     /* All that may be read of the current stack. */

    /* Returns the module with `address` in an executable segment, or NULL. `likely` is false
     * for a word that a scan picked up, which is not worth a search for new modules. */
    const MtModule *(*find_module)(void *context, MtAddress address, bool likely);
    void *context;

    /* mt_unwind_work_bytes() of scratch memory, zeroed before its first use, for one call at a
     * time. A call that was abandoned halfway leaves it usable. It keeps the callers' stack
     * small: no function here needs more than 600 bytes, or 750 with 64-bit registers. */
    void *work;
} MtUnwinder;

size_t mt_unwind_work_bytes(void);

/* Derives the rule for `frame->pc` from the tables, then from the code, and keeps the first that
 * leads to a plausible caller. If none does, the most trusted one is kept, since this stack may
 * be at fault. Signal frames and entries are recognised whatever `sources` says.
 * An interrupted frame's rule differs from that of a return to the same address. */
void mt_unwind_find_rule(const MtUnwinder *unwinder, const MtRegisters *frame, MtRule *out);

/* Applies a plain, special or signal rule. Needs no work area and no modules. Returns false if
 * a read would leave `stack`, or if the stack pointer would not rise when it must. The caller
 * of a signal frame may be on another stack. */
bool mt_unwind_step(const MtArch *arch, const MtSpan *stack, const MtRule *rule,
                    const MtRegisters *frame, MtRegisters *caller);

/* How far above the stack pointer the general registers end, in a frame with a signal rule. */
size_t mt_unwind_signal_registers_end(const MtArch *arch, const MtRule *rule);

/* Whether `address` can be a caller: it follows a call, or is a signal or context trampoline. */
bool mt_unwind_is_return_address(const MtUnwinder *unwinder, MtAddress address);

/* Finds a caller with no rule: by the frame-pointer chain, then by a bounded scan. The result
 * depends on the stack and cannot be cached. Returns the source that worked, or 0. */
unsigned mt_unwind_guess(const MtUnwinder *unwinder, const MtRegisters *frame, MtRegisters *caller);
