/* What memtrace.h calls. */
#include "common/format.h"
#include "preload/hooks/call.h"
#include "preload/stack/threads.h"

#include <string.h>

MT_EXPORTED void memtrace_shim_mark(const char *label)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return;
    MtThread *thread = mt_thread_current();
    size_t size = label ? strnlen(label, MT_MAX_LABEL_BYTES) : 0;
    bool sent = thread;
    for (size_t at = 0; sent && at < size; at += MT_MESSAGE_TEXT_BYTES)
        sent = mt_send_text(MT_MESSAGE_BLOB, thread->slot, at, &label[at], size - at);
    if (!sent || !mt_send(MT_MESSAGE_MARK, thread->slot, 0, 0, 0, size))
        mt_send_count_lost();
    mt_call_leave();
}

MT_EXPORTED void memtrace_shim_pause(int is_paused)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return;
    atomic_store(&mt_channel.ring->paused, is_paused != 0);
    mt_call_leave();
}

MT_EXPORTED void memtrace_shim_pool_alloc(const void *block, size_t size)
{
    MtCall call;
    if (!block || !mt_call_enter(&call))
        return;
    mt_call_acquired(&call, MT_MESSAGE_POOL_BLOCK, 0,
                     (const void *)((uintptr_t)block | MT_POOL_TAG), size);
    mt_call_leave();
}

MT_EXPORTED void memtrace_shim_pool_free(const void *block)
{
    MtCall call;
    if (!block || !mt_call_enter(&call))
        return;
    if (!mt_send(MT_MESSAGE_FREE, 0, 0, 0, (uintptr_t)block | MT_POOL_TAG, 0))
        mt_send_count_lost();
    mt_call_leave();
}
