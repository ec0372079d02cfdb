#include "preload/stack/signal-frame.h"

#include "preload/base/registers.h"
#include "preload/stack/step.h"

enum { MAX_SIGNAL_FRAME_BYTES = 32 << 10, MAX_HANDLER_FRAMES = 32 };

MT_NOINLINE MtStretch mt_signal_frame_find_rest(void)
{
    MtRegisters registers = { 0 };
    mt_registers_capture(&registers);
    MtBounds bounds;
    mt_bounds_find(registers.sp, &bounds);
    for (unsigned depth = 0; depth < MAX_HANDLER_FRAMES; depth++) {
        const MtFrame *frame = mt_step_find_frame(&registers, &bounds);
        MtAddress sp = registers.sp;
        if (!frame || !mt_step_slowly(frame, &bounds, &registers))
            break;
        if (frame->rule.kind != MT_RULE_SIGNAL)
            continue;
        MtAddress start = sp + mt_unwind_signal_registers_end(mt_arch_native(), &frame->rule);
        /* The interrupted code may be on another stack. */
        if (registers.sp > start && registers.sp - start < MAX_SIGNAL_FRAME_BYTES)
            return (MtStretch){ start, registers.sp };
        break;
    }
    return (MtStretch){ 0 };
}
