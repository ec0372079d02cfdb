/* mmap and its relatives. What an allocator maps for itself is heap, and is left out. */
#include "preload/base/next.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/stack/modules.h"

#include <stdarg.h>
#include <sys/mman.h>

enum { REMAP_DONT_UNMAP = 4, OFFSET_WORDS = sizeof(MT_ARCH_SYSCALL_WORD) == 8 ? 1 : 3 };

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

/* The offset has 32 or 64 bits, depending on the libc, and a 32-bit ABI may put a word of padding
 * before the long kind. So all the words that it can take are passed on as they are. */
MT_INLINE void *map(__typeof__(mt_next.mmap) const *next, const void *caller, void *hint,
                    size_t size, int access, int flags, int fd, const MT_ARCH_SYSCALL_WORD *offset)
{
    MtCall call;
    bool is_recording = enter(&call, caller);
    void *address = OFFSET_WORDS == 1
                        ? (*next)(hint, size, access, flags, fd, offset[0])
                        : (*next)(hint, size, access, flags, fd, offset[0], offset[1], offset[2]);
    return is_recording ? finish(&call, address, size) : address;
}

#define MAP_HOOK(name)                                                                        \
    MT_HOOK(void *, name, (void *hint, size_t size, int access, int flags, int fd, ...))      \
    {                                                                                         \
        MT_ARCH_SYSCALL_WORD offset[3];                                                       \
        va_list rest;                                                                         \
        va_start(rest, fd);                                                                   \
        for (unsigned i = 0; i < OFFSET_WORDS; i++)                                           \
            offset[i] = va_arg(rest, MT_ARCH_SYSCALL_WORD);                                   \
        va_end(rest);                                                                         \
        return map(&mt_next.name, __builtin_return_address(0), hint, size, access, flags, fd, \
                   offset);                                                                   \
    }

MAP_HOOK(mmap)
MAP_HOOK(mmap64)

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
