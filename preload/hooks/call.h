/* What every hook does: decide whether to record the call, and avoid recording it twice.
 *
 *     MtCall call;
 *     if (!mt_call_enter(&call))
 *         return the real function's result;
 *     record releases; call the real function; record acquisitions;
 *     mt_call_leave();
 *
 * While a hook runs, it sets a thread-local guard to an address in its own frame. A hook that finds
 * the guard set looks for that frame on the stack. That tells it whether the first hook is still
 * running, or was left by longjmp. */
#pragma once

#include "common/ring.h"
#include "preload/base/local.h"
#include "preload/base/registers.h"
#include "preload/session/lifecycle.h"
#include "preload/session/sampling.h"
#include "preload/stack/threads.h"

typedef struct {
    MtRegisters registers;
} MtCall;

bool mt_call_enter_slowly(MtCall *call);

MT_INLINE bool mt_call_enter(MtCall *call)
{
    if (MT_UNLIKELY(mt_local.guard || mt_local.fork_id || !*mt_recording) &&
        !mt_call_enter_slowly(call))
        return false;
    mt_local.guard = (uintptr_t)call;
    return true;
}

/* The same for the usual case. It returns false, with nothing done, if there is more to it. */
MT_INLINE bool mt_call_enter_quickly(MtLocal *local, MtCall *call)
{
    if (MT_UNLIKELY(local->guard | local->fork_id) || MT_UNLIKELY(!*mt_recording))
        return false;
    local->guard = (uintptr_t)call;
    return true;
}

MT_INLINE void mt_call_leave_quickly(MtLocal *local)
{
    local->guard = 0;
}

MT_INLINE void mt_call_leave(void)
{
    /* This call came from another library's fork handler, which ran after ours. The child will
     * inherit its result, so the fork's mark must move past it. */
    if (MT_UNLIKELY(mt_local.fork_id))
        mt_lifecycle_mark_fork();
    mt_local.guard = 0;
}

void mt_call_send_with_stack(MtCall *call, MtMessageType type, uint32_t extra, const void *address,
                             size_t size);

/* Sends an ALLOCATE, RESIZE_END or MAP message, with the hook's stack. */
MT_INLINE void mt_call_acquired(MtCall *call, MtMessageType type, uint32_t extra,
                                const void *address, size_t size)
{
    mt_registers_capture(&call->registers);
    mt_call_send_with_stack(call, type, extra, address, size);
}

/* The same for an ALLOCATE message while every block is recorded. It is inlined for the usual case,
 * in which the thread's cache guesses the stack. */
MT_INLINE void mt_call_allocated(MtLocal *local, MtCall *call, uint32_t allocator,
                                 const void *block, size_t size)
{
    mt_registers_capture(&call->registers);
    MtRing *ring = mt_channel.ring;
    MtThread *thread = local->thread;
    uint32_t node;
    MtMessage *message;
    if (MT_UNLIKELY(!mt_thread_is_announced(thread)) ||
        MT_UNLIKELY(thread->unloads !=
                    atomic_load_explicit(&mt_modules.unloads, memory_order_relaxed)) ||
        MT_UNLIKELY(atomic_load_explicit(&ring->paused, memory_order_relaxed)) ||
        MT_UNLIKELY(!(node = mt_stack_cache_guess(&thread->cache, &call->registers))) ||
        MT_UNLIKELY(!(message = mt_send_begin(local, ring)))) {
        mt_call_send_with_stack(call, MT_MESSAGE_ALLOCATE, allocator, block, size);
        return;
    }
    local->last_block = ~(uintptr_t)block;
    message->type = MT_MESSAGE_ALLOCATE;
    message->thread = thread->slot;
    message->node = node;
    message->extra = allocator;
    message->address = (uintptr_t)block;
    message->size = size;
    mt_send_end(local, message);
}

/* Sends a message that needs the thread but no stack. */
void mt_call_send(MtMessageType type, const void *address, size_t size);

void mt_call_freed(const void *block);

/* The same, inlined, while every block is recorded. */
MT_INLINE void mt_call_freed_unsampled(MtLocal *local, const void *block)
{
    MtMessage *message = mt_send_begin(local, mt_channel.ring);
    if (MT_UNLIKELY(!message)) {
        mt_call_freed(block);
        return;
    }
    local->last_block = 0;
    message->type = MT_MESSAGE_FREE;
    message->address = (uintptr_t)block;
    mt_send_end(local, message);
}

/* Begins a realloc. Returns false if the collector does not know the block. */
bool mt_call_resizes(const void *block);

/* Ends a realloc for which mt_call_resizes() returned true. `block` is NULL if there is none. */
MT_INLINE void mt_call_resized(MtCall *call, const void *old, const void *block, size_t size,
                               bool has_failed)
{
    if (MT_LIKELY(block) && mt_sampling_takes(size))
        mt_call_acquired(call, MT_MESSAGE_RESIZE_END, 0, block, size);
    else
        mt_call_send(has_failed ? MT_MESSAGE_FAILED : MT_MESSAGE_RESIZE_END, NULL, 0);
    if (MT_UNLIKELY(has_failed) && mt_sampling_filter)
        mt_sampling_remember(old);
}

/* What mt_local.last_block holds while an allocator's own delete frees a block. */
MT_INLINE uintptr_t mt_call_deleting(const void *block)
{
    return ~(uintptr_t)block - 1;
}

/* A function that may throw is called without the guard, so a hook further in may record its block.
 * Call this first, and give the result to mt_call_record_once(). */
MT_INLINE size_t mt_call_watch_inner_hooks(void)
{
    mt_local.last_block = 0;
    return mt_local.bytes_to_sample;
}

/* Records the block unless a hook further in did, and then also clears its first `blank_bytes`.
 * Returns the block. */
void *mt_call_record_once(void *block, size_t size, size_t blank_bytes, size_t watched);
