#include "preload/stack/frames.h"

#include "common/unwind/how.h"
#include "preload/base/arena.h"
#include "preload/base/settings.h"

MtFrame *_Atomic mt_frame_buckets[1 << MT_FRAME_BUCKET_BITS];
static _Atomic uint32_t frame_count;

static unsigned allowed_sources(void)
{
    switch (mt_settings.unwind) {
    case MT_UNWIND_FP:
        return MT_SOURCE_FRAME_POINTER;
    case MT_UNWIND_SCAN:
        return MT_SOURCE_SCAN;
    case MT_UNWIND_LIBUNWIND:
        return MT_SOURCE_TABLE;
    default:
        return MT_SOURCE_TABLE | MT_SOURCE_CODE | MT_SOURCE_FRAME_POINTER | MT_SOURCE_SCAN;
    }
}

static bool borrow_unwinder(const MtSpan *stack, MtUnwinder *out)
{
    MtWorkspace *workspace = mt_workspace_borrow();
    if (!workspace)
        return false;
    *out = (MtUnwinder){
        .arch = mt_arch_native(),
        .sources = allowed_sources(),
        .stack = *stack,
        .find_module = mt_modules_find,
        .context = workspace,
        .work = workspace->unwinder,
    };
    return true;
}

static uint16_t reach_of(const MtRule *rule)
{
    if (rule->kind != MT_RULE_PLAIN)
        return 0;
    int32_t lowest = 0;
    for (int i = -1; i < MT_FRAME_REGISTERS; i++) {
        if (i >= 0 && !((rule->fp_saved >> i) & 1))
            continue;
        int32_t offset = i < 0 ? rule->ra_offset : rule->fp_offset[i];
        if (offset >= 0 || offset < -UINT16_MAX || offset % (int32_t)sizeof(MtAddress))
            return 0;
        if (offset < lowest)
            lowest = offset;
    }
    return (uint16_t)-lowest;
}

static MtFrame *derive(MtUnwinder *unwinder, const MtRegisters *registers)
{
    MtAddress pc = registers->pc;
    /* A call can be the last instruction of its segment. */
    const MtModule *code = mt_modules_find(unwinder->context, pc, true);
    if (!code)
        code = mt_modules_find(unwinder->context, (pc & ~(MtAddress)1) - 1, false);
    if (!code || (!registers->interrupted && !mt_unwind_is_return_address(unwinder, pc)))
        return NULL;

    bool has_room = atomic_load(&frame_count) < 1U << (MT_FRAME_ID_BITS - 1);
    MtFrame *frame = has_room ? mt_arena_take(sizeof *frame) : NULL;
    if (!frame)
        return NULL;
    frame->id = ++frame_count;
    frame->pc = pc;
    frame->module = (MtLoadedModule *)code;
    frame->interrupted = registers->interrupted;
    frame->is_ours = mt_code_range_has(&mt_modules.shim, (const void *)pc);
    if (frame->is_ours)
        unwinder->sources = MT_SOURCE_TABLE | MT_SOURCE_CODE;
    mt_unwind_find_rule(unwinder, registers, &frame->rule);
    frame->reach = registers->interrupted ? 0 : reach_of(&frame->rule);
    frame->how =
        frame->rule.kind == MT_RULE_SIGNAL ? MT_HOW_INTERRUPTED : mt_how_of(frame->rule.source);
    return frame;
}

const MtFrame *mt_frames_learn(const MtRegisters *registers, const MtSpan *stack)
{
    MtUnwinder unwinder;
    if (!borrow_unwinder(stack, &unwinder))
        return NULL;
    /* Finding the module may revive it, and with it the frame. */
    mt_modules_find(unwinder.context, registers->pc, true);
    MtFrame *_Atomic *link;
    MtFrame *known = mt_frames_search(registers->pc, registers->interrupted, &link);
    MtFrame *frame = known ? NULL : derive(&unwinder, registers);
    mt_workspace_return(unwinder.context);

    while (frame && !known) {
        if (atomic_compare_exchange_strong(link, &known, frame))
            return frame;
        known = mt_frames_search(registers->pc, registers->interrupted, &link);
    }
    return known;
}

unsigned mt_frames_guess_caller(const MtRegisters *registers, const MtSpan *stack,
                                MtRegisters *caller)
{
    MtUnwinder unwinder;
    if (!borrow_unwinder(stack, &unwinder))
        return 0;
    unsigned source = mt_unwind_guess(&unwinder, registers, caller);
    mt_workspace_return(unwinder.context);
    return source ? mt_how_of(source) : 0;
}
