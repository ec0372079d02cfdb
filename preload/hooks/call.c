#include "preload/hooks/call.h"

#include "preload/base/settings.h"
#include "preload/hooks/allocators.h"
#include "preload/hooks/libunwind.h"
#include "preload/hooks/zero.h"
#include "preload/session/join.h"
#include "preload/stack/depth.h"
#include "preload/stack/nodes.h"
#include "preload/stack/step.h"
#include "preload/stack/walk.h"

/* More stack than an allocator uses before it calls itself. */
enum { MAX_NESTING_BYTES = 64 << 10 };

typedef enum {
    NESTED,      /* The allocator calls itself, as musl's calloc calls malloc. */
    INTERRUPTED, /* A signal handler runs on top of a hook. */
    ABANDONED,   /* The hook was left by longjmp or an exception. */
} Guard;

/* Looks for the guarded hook on the stack. It leaves the thread's record alone, which that hook
 * may be in the middle of changing. */
static MT_NOINLINE Guard examine_guard(uintptr_t guard, uintptr_t asker)
{
    MtRegisters registers = { 0 };
    mt_registers_capture(&registers);
    MtBounds bounds;
    mt_bounds_find(registers.sp, &bounds);

    for (unsigned depth = 0; depth < mt_settings.max_depth; depth++) {
        const MtFrame *frame = mt_step_find_frame(&registers, &bounds);
        if (!frame)
            break;
        if (frame->rule.kind == MT_RULE_SIGNAL)
            return INTERRUPTED;
        if (frame->rule.kind == MT_RULE_ENTRY)
            return ABANDONED;
        MtAddress sp = registers.sp;
        if (!mt_step_quickly(frame, bounds.span.start + bounds.span.size, &registers) &&
            !mt_step_slowly(frame, &bounds, &registers))
            break;
        /* The asking hook's own frame may lie just where an abandoned one did. */
        if (frame->is_ours && sp > asker && guard >= sp && guard < registers.sp)
            return NESTED;
    }
    /* The walk broke off, so only the addresses are left to go by. */
    if (asker >= guard || (bounds.is_own && registers.sp > guard))
        return ABANDONED;
    return guard - asker < MAX_NESTING_BYTES ? NESTED : INTERRUPTED;
}

static void recover(void)
{
    mt_send_count_lost();
    mt_workspace_reclaim(&mt_local);
    /* It does no harm if that ticket has been committed. */
    mt_send(MT_MESSAGE_ABANDON, 0, 0, mt_local.ticket, 0, 0);
    mt_local.guard = 0;
}

bool mt_call_enter_slowly(MtCall *call)
{
    if (!mt_lifecycle_is_recording())
        return false;
    uintptr_t guard = mt_local.guard;
    if (!guard)
        return true;
    switch (examine_guard(guard, (uintptr_t)call)) {
    case NESTED:
        return false;
    case INTERRUPTED:
        mt_send_count_lost();
        return false;
    default:
        recover();
        return true;
    }
}

/* Other libraries' constructors run before the shim's, and may already free a block from malloc
 * through an allocator's own function. So those are hooked before the first block is recorded. */
static MT_NOINLINE MtThread *register_thread(void)
{
    mt_join_if_invited();
    MtThread *thread = mt_threads_register();
    if (thread)
        mt_allocators_start();
    else
        mt_send_count_lost();
    return thread;
}

MT_INLINE MtThread *thread_to_record(void)
{
    MtThread *thread = mt_local.thread;
    return MT_LIKELY(!mt_send_is_stalled() && mt_thread_is_announced(thread)) ? thread
                                                                              : register_thread();
}

void mt_call_send_with_stack(MtCall *call, MtMessageType type, uint32_t extra, const void *address,
                             size_t size)
{
    mt_local.last_block = ~(uintptr_t)address;
    MtThread *thread = thread_to_record();
    if (MT_UNLIKELY(!thread))
        return;
    if (MT_UNLIKELY(mt_sampling_filter) &&
        (type == MT_MESSAGE_ALLOCATE || type == MT_MESSAGE_RESIZE_END))
        mt_sampling_remember(address);
    uint32_t node;
    if (MT_UNLIKELY(atomic_load_explicit(&mt_channel.ring->paused, memory_order_relaxed)))
        node = mt_node_of_marker(MT_MARKER_NOT_RECORDED);
    else if (MT_UNLIKELY(mt_settings.unwind == MT_UNWIND_LIBUNWIND) && mt_libunwind_is_loaded())
        node = mt_depth_note(thread, call->registers.sp, mt_libunwind_walk(thread));
    else
        node = mt_walk(thread, &call->registers);
    if (!mt_send_inline(type, thread->slot, node, extra, (uintptr_t)address, size))
        mt_send_count_lost();
}

void mt_call_send(MtMessageType type, const void *address, size_t size)
{
    MtThread *thread = thread_to_record();
    if (thread && !mt_send_inline(type, thread->slot, 0, 0, (uintptr_t)address, size))
        mt_send_count_lost();
}

MT_INLINE uint32_t release_flags(void)
{
    return mt_local.bytes_to_sample != mt_local.drawn_bytes ? MT_FOLLOWS_UNSAMPLED : 0;
}

void mt_call_freed(const void *block)
{
    mt_local.last_block = 0;
    if (MT_UNLIKELY(mt_sampling_filter) && !mt_sampling_forget(block))
        return;
    if (!mt_send_inline(MT_MESSAGE_FREE, 0, 0, release_flags(), (uintptr_t)block, 0))
        mt_send_count_lost();
}

bool mt_call_resizes(const void *block)
{
    if (MT_UNLIKELY(mt_sampling_filter) && !mt_sampling_forget(block))
        return false;
    MtThread *thread = thread_to_record();
    if (thread && !mt_send_inline(MT_MESSAGE_RESIZE_BEGIN, thread->slot, 0, release_flags(),
                                  (uintptr_t)block, 0))
        mt_send_count_lost();
    return true;
}

void *mt_call_record_once(void *block, size_t size, size_t blank_bytes, size_t watched)
{
    MtCall call;
    if (block && ~(uintptr_t)block != mt_local.last_block && watched == mt_local.bytes_to_sample &&
        mt_call_enter(&call)) {
        mt_zero_range(block, 0, blank_bytes);
        if (mt_sampling_takes(size))
            mt_call_acquired(&call, MT_MESSAGE_ALLOCATE, 0, block, size);
        mt_call_leave();
    }
    return block;
}
