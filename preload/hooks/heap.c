/* The malloc family. */
#include "preload/base/bootstrap.h"
#include "preload/base/next.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/hooks/zero.h"
#include "preload/session/sampling.h"
#include "preload/stack/modules.h"

#include <errno.h>
#include <stdlib.h>

static MT_NOINLINE void *record(MtCall *call, uint32_t extra, void *block, size_t size)
{
    if (MT_LIKELY(block) && MT_LIKELY(!mt_sampling_filter))
        mt_call_allocated(&mt_local, call, extra, block, size);
    else if (block)
        mt_call_acquired(call, MT_MESSAGE_ALLOCATE, extra, block, size);
    else if (size)
        mt_call_send(MT_MESSAGE_FAILED, NULL, 0);
    mt_call_leave();
    return block;
}

MT_INLINE void *finish(MtCall *call, MtAllocator allocator, void *block, size_t size)
{
    if (!block || mt_sampling_takes(size))
        return record(call, allocator, block, size);
    mt_call_leave();
    return block;
}

/* For a block that holds nothing yet. */
MT_INLINE void *cleared(void *block, size_t size)
{
    if (MT_LIKELY(block))
        mt_zero_block(block, size);
    return block;
}

static size_t product_or_max(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

static MT_NOINLINE void *malloc_unrecorded(size_t size)
{
    if (mt_lifecycle_is_starting())
        return mt_bootstrap_allocate(size);
    /* The gap to the next sample ran out in a nested call. Start a new one, or the next block would
     * be sampled too often. */
    (void)mt_sampling_takes(size);
    return mt_next.malloc(size);
}

static MT_NOINLINE void *malloc_in_any_state(size_t size)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return malloc_unrecorded(size);
    bool is_taken = mt_sampling_takes(size);
    void *block = mt_next.malloc(size);
    if (MT_LIKELY(is_taken))
        return record(&call, MT_FROM_MALLOC, cleared(block, size), size);
    mt_call_leave();
    return block;
}

static MT_NOINLINE void *malloc_recorded(size_t size)
{
    MtLocal *local = mt_local_address();
    MtCall call;
    if (MT_UNLIKELY(!mt_call_enter_quickly(local, &call)))
        return malloc_in_any_state(size);
    void *block = mt_next.malloc(size);
    if (MT_UNLIKELY(!block))
        return record(&call, MT_FROM_MALLOC, block, size);
    mt_zero_block(block, size);
    mt_call_allocated(local, &call, MT_FROM_MALLOC, block, size);
    mt_call_leave_quickly(local);
    return block;
}

MT_HOOK(void *, malloc, (size_t size))
{
    if (MT_LIKELY(!mt_sampling_filter))
        return malloc_recorded(size);
    return mt_sampling_skips(size) ? mt_next.malloc(size) : malloc_in_any_state(size);
}

MT_HOOK(void *, calloc, (size_t count, size_t size))
{
    size_t bytes = product_or_max(count, size);
    MtCall call;
    if (!mt_call_enter(&call))
        return mt_lifecycle_is_starting() ? mt_bootstrap_allocate(bytes)
                                          : mt_next.calloc(count, size);
    return finish(&call, MT_ALLOCATOR_CALLOC, mt_next.calloc(count, size), bytes);
}

static MT_NOINLINE void free_in_any_state(void *block, const void *caller)
{
    if (MT_UNLIKELY(mt_bootstrap_owns(block)))
        return;
    MtCall call;
    if (!mt_call_enter(&call)) {
        if (mt_next.free)
            mt_next.free(block);
        return;
    }
    if (MT_UNLIKELY(mt_code_range_has(&mt_modules.loader, caller)))
        mt_modules_loader_frees(block);
    mt_call_freed(block);
    mt_next.free(block);
    mt_call_leave();
}

static MT_NOINLINE void free_recorded(void *block, const void *caller)
{
    MtLocal *local = mt_local_address();
    MtCall call;
    if (MT_UNLIKELY(mt_bootstrap_owns(block)) ||
        MT_UNLIKELY(mt_code_range_has(&mt_modules.loader, caller)) ||
        MT_UNLIKELY(!mt_call_enter_quickly(local, &call))) {
        free_in_any_state(block, caller);
        return;
    }
    mt_call_freed_unsampled(local, block);
    mt_next.free(block);
    mt_call_leave_quickly(local);
}

MT_HOOK(void, free, (void *block))
{
    const void *caller = __builtin_return_address(0);
    if (!block)
        return;
    if (MT_LIKELY(!mt_sampling_filter))
        free_recorded(block, caller);
    else if (mt_sampling_ignores(block) && MT_LIKELY(!mt_bootstrap_owns(block)) &&
             MT_LIKELY(!mt_code_range_has(&mt_modules.loader, caller)))
        mt_next.free(block);
    else
        free_in_any_state(block, caller);
}

/* The size is a hint that an allocator may ignore. These call whichever free is in force. */
MT_HOOK(void, free_sized, (void *block, size_t size))
{
    (void)size;
    free(block);
}

MT_HOOK(void, free_aligned_sized, (void *block, size_t alignment, size_t size))
{
    (void)alignment;
    (void)size;
    free(block);
}

/* A bootstrap block that is resized becomes an ordinary block of the program. */
static MT_NOINLINE void *move_bootstrap_block(void *old, size_t size)
{
    void *block = hook_malloc(size);
    if (block && old)
        mt_bootstrap_copy(block, size, old);
    return block;
}

static MT_NOINLINE void *realloc_recorded(void *old, size_t size)
{
    if (MT_UNLIKELY(mt_bootstrap_owns(old)))
        return move_bootstrap_block(old, size);
    MtCall call;
    if (!mt_call_enter(&call))
        return !old && mt_lifecycle_is_starting() ? move_bootstrap_block(NULL, size)
                                                  : mt_next.realloc(old, size);
    if (!old)
        return finish(&call, MT_ALLOCATOR_REALLOC, cleared(mt_next.realloc(NULL, size), size),
                      size);
    if (MT_UNLIKELY(!mt_call_resizes(old)))
        return finish(&call, MT_ALLOCATOR_REALLOC, mt_next.realloc(old, size), size);

    size_t kept_bytes =
        mt_settings.zero == MT_ZERO_OFF ? SIZE_MAX : mt_zero_usable_bytes(old, SIZE_MAX);
    void *block = mt_next.realloc(old, size);
    if (block && size > kept_bytes)
        mt_zero_range(block, kept_bytes, mt_zero_usable_bytes(block, size));
    mt_call_resized(&call, old, block, size, !block && size);
    mt_call_leave();
    return block;
}

MT_HOOK(void *, realloc, (void *old, size_t size))
{
    /* This path sets no guard, so it is only for a realloc that never calls malloc. Otherwise the
     * bytes would be counted twice. */
    if (size < mt_local.bytes_to_sample && mt_modules.realloc_calls_no_hook &&
        mt_sampling_ignores(old) && MT_LIKELY(!mt_bootstrap_owns(old)) && mt_sampling_skips(size))
        return mt_next.realloc(old, size);
    return realloc_recorded(old, size);
}

MT_HOOK(void *, reallocarray, (void *old, size_t count, size_t size))
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes))
        return realloc(old, bytes);
    /* Allocators differ in what this does to errno. */
    MtCall call;
    bool recording = mt_call_enter(&call);
    if (mt_next.reallocarray)
        mt_next.reallocarray(old, count, size);
    else
        errno = ENOMEM;
    return recording ? finish(&call, MT_ALLOCATOR_REALLOC, NULL, SIZE_MAX) : NULL;
}

static MT_NOINLINE void *allocate_aligned(void *(*const *next)(size_t, size_t), size_t alignment,
                                          size_t size)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return (*next)(alignment, size);
    MtAllocator allocator =
        next == &mt_next.memalign ? MT_ALLOCATOR_MEMALIGN : MT_ALLOCATOR_ALIGNED_ALLOC;
    return finish(&call, allocator, cleared((*next)(alignment, size), size), size);
}

MT_HOOK(void *, memalign, (size_t alignment, size_t size))
{
    return allocate_aligned(&mt_next.memalign, alignment, size);
}

MT_HOOK(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return allocate_aligned(&mt_next.aligned_alloc, alignment, size);
}

MT_HOOK(int, posix_memalign, (void **out, size_t alignment, size_t size))
{
    MtCall call;
    if (!mt_call_enter(&call))
        return mt_next.posix_memalign(out, alignment, size);
    int error = mt_next.posix_memalign(out, alignment, size);
    finish(&call, MT_ALLOCATOR_POSIX_MEMALIGN, error ? NULL : cleared(*out, size), size);
    return error;
}

static MT_NOINLINE void *allocate_pages(void *(*const *next)(size_t), size_t size)
{
    MtCall call;
    bool recording = mt_call_enter(&call);
    void *block = NULL;
    if (*next)
        block = (*next)(size);
    else
        errno = ENOSYS;
    return recording ? finish(&call, MT_ALLOCATOR_VALLOC, cleared(block, size), size) : block;
}

MT_HOOK(void *, valloc, (size_t size))
{
    return allocate_pages(&mt_next.valloc, size);
}

MT_HOOK(void *, pvalloc, (size_t size))
{
    return allocate_pages(&mt_next.pvalloc, size);
}
