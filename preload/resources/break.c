/* The program's own calls of brk and sbrk. What an allocator takes for itself is heap. */
#include "preload/resources/forward.h"
#include "preload/resources/record.h"
#include "preload/stack/modules.h"

/* Starting first tells where the allocator is. */
static bool is_programs(const void *caller)
{
    return mt_lifecycle_is_recording() && !mt_code_range_has(&mt_modules.allocator, caller);
}

MT_HOOK(void *, sbrk, (intptr_t change))
{
    MtWordFunction *next = mt_resource_next(MT_FUNCTION_sbrk);
    bool records = is_programs(__builtin_return_address(0));
    uintptr_t old = (uintptr_t)next(change);
    if (records && change && old != UINTPTR_MAX)
        mt_resource_record_with_stack(MT_MESSAGE_BREAK, 0, old, old + (uintptr_t)change);
    return (void *)old;
}

MT_HOOK(int, brk, (void *end))
{
    MtWordFunction *next = mt_resource_next(MT_FUNCTION_brk);
    if (!is_programs(__builtin_return_address(0)))
        return (int)next((long)end);
    uintptr_t old = (uintptr_t)mt_next_resource[MT_FUNCTION_sbrk](0);
    int result = (int)next((long)end);
    /* The kernel ignores an address below the heap, and glibc calls that a success. */
    if (!result)
        mt_resource_record_with_stack(MT_MESSAGE_BREAK, 0, old,
                                      (uintptr_t)mt_next_resource[MT_FUNCTION_sbrk](0));
    return result;
}
