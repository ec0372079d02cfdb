/* mmap and its relatives. What an allocator maps for itself is heap, and is left out. */
#include "preload/base/next.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/stack/modules.h"

#include <stdarg.h>
#include <sys/mman.h>

enum { REMAP_DONT_UNMAP = 4 };

MT_INLINE bool enter(MtCall *call, const void *caller)
{
    /* Starting first tells where the allocator is. */
    return mt_lifecycle_is_recording() && !mt_code_range_has(&mt_modules.allocator, caller) &&
           mt_call_enter(call);
}

static size_t whole_pages(size_t size)
{
    return (size + mt_page_bytes - 1) & -mt_page_bytes;
}

MT_INLINE void *finish(MtCall *call, void *address, size_t size)
{
    if (address == MAP_FAILED)
        mt_call_send(MT_MESSAGE_FAILED, NULL, 0);
    else
        mt_call_acquired(call, MT_MESSAGE_MAP, 0, address, whole_pages(size));
    mt_call_leave();
    return address;
}

MT_HOOK(void *, mmap, (void *hint, size_t size, int access, int flags, int fd, MtMmapOffset offset))
{
    MtCall call;
    if (!enter(&call, __builtin_return_address(0)))
        return mt_next.mmap(hint, size, access, flags, fd, offset);
    return finish(&call, mt_next.mmap(hint, size, access, flags, fd, offset), size);
}

MT_HOOK(void *, mmap64, (void *hint, size_t size, int access, int flags, int fd, int64_t offset))
{
    MtCall call;
    if (!enter(&call, __builtin_return_address(0)))
        return mt_next.mmap64(hint, size, access, flags, fd, offset);
    return finish(&call, mt_next.mmap64(hint, size, access, flags, fd, offset), size);
}

MT_HOOK(int, munmap, (void *address, size_t size))
{
    MtCall call;
    if (!enter(&call, __builtin_return_address(0)))
        return mt_next.munmap(address, size);
    mt_call_send(MT_MESSAGE_UNMAP_BEGIN, address, whole_pages(size));
    int result = mt_next.munmap(address, size);
    mt_call_send(result ? MT_MESSAGE_FAILED : MT_MESSAGE_UNMAP_END, NULL, 0);
    if (!result)
        mt_modules_after_munmap((uintptr_t)address, size);
    mt_call_leave();
    return result;
}

MT_HOOK(void *, mremap, (void *old, size_t old_size, size_t size, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | REMAP_DONT_UNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    MtCall call;
    if (!enter(&call, __builtin_return_address(0)))
        return mt_next.mremap(old, old_size, size, flags, target);
    mt_call_send(MT_MESSAGE_UNMAP_BEGIN, old, flags & REMAP_DONT_UNMAP ? 0 : whole_pages(old_size));
    void *address = mt_next.mremap(old, old_size, size, flags, target);
    if (address != MAP_FAILED)
        mt_call_send(MT_MESSAGE_UNMAP_END, NULL, 0);
    return finish(&call, address, size);
}
