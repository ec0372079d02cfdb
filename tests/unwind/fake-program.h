/* A program of one module and one stack, for any ABI, out of bytes that a test supplies. */
#pragma once

#include "common/unwind/base/arch.h"

#include "common/unwind/unwind.h"
#include <stdlib.h>

enum {
    FAKE_CODE = 0x10000,
    FAKE_STACK = 0x7f000,
    EVERY_SOURCE = MT_SOURCE_TABLE | MT_SOURCE_CODE | MT_SOURCE_FRAME_POINTER | MT_SOURCE_SCAN,
};

static inline const MtModule *fake_find_module(void *context, MtAddress address, bool likely)
{
    (void)likely;
    const MtModule *module = context;
    return mt_span_at(&module->segments[0].memory, address, 1) ? module : NULL;
}

static inline MtModule fake_module(const void *bytes, size_t size)
{
    return (MtModule){ { { { FAKE_CODE, size, bytes }, true } }, .segment_count = 1 };
}

/* All of them share one work area, as a long-lived caller's calls do. */
static inline MtUnwinder fake_unwinder(const MtArch *arch, MtModule *module, const void *stack,
                                       size_t stack_bytes)
{
    static void *work;
    if (!work)
        work = calloc(1, mt_unwind_work_bytes());
    return (MtUnwinder){ .arch = arch,
                         .sources = EVERY_SOURCE,
                         .stack = { FAKE_STACK, stack_bytes, stack },
                         .find_module = fake_find_module,
                         .context = module,
                         .work = work };
}

/* Unwinds one frame in every way, and returns whether each result keeps the API's promises. */
static inline bool fake_unwind_is_sound(const MtUnwinder *unwinder, const MtRegisters *frame)
{
    MtRule rule;
    MtRegisters caller;
    mt_unwind_find_rule(unwinder, frame, &rule);
    if (rule.kind > MT_RULE_ENTRY || rule.base > MT_BASE_SP)
        return false;
    if (mt_unwind_step(unwinder->arch, &unwinder->stack, &rule, frame, &caller) &&
        rule.kind != MT_RULE_SIGNAL && caller.sp < frame->sp + !frame->interrupted)
        return false;
    return !mt_unwind_guess(unwinder, frame, &caller) ||
           (caller.sp >= frame->sp + !frame->interrupted &&
            mt_unwind_is_return_address(unwinder, caller.pc));
}

static inline MtRegisters fake_frame(MtAddress pc, bool interrupted)
{
    return (MtRegisters){ .pc = pc,
                          .sp = FAKE_STACK,
                          .fp = { FAKE_STACK + 16, FAKE_STACK + 32 },
                          .lr = FAKE_CODE + 8,
                          .interrupted = interrupted };
}
