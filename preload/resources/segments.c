/* System V shared memory. hooks.c records the removal of a segment. */
#include "preload/base/send.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/resources/forward.h"
#include "preload/resources/record.h"
#include "preload/stack/mapping.h"

#include <sys/ipc.h>

MT_HOOK(int, shmget, (key_t key, size_t size, int flags))
{
    int id = (int)mt_resource_next(MT_FUNCTION_shmget)(key, size, flags);
    if (id >= 0 && size && (key == IPC_PRIVATE || flags & IPC_CREAT) && mt_lifecycle_is_recording())
        mt_resource_record_with_stack(MT_MESSAGE_SEGMENT_MAKE, (uint32_t)id, 0,
                                      (size + mt_page_bytes - 1) & -mt_page_bytes);
    return id;
}

/* The memory map tells the size. shmctl would too, but a seccomp filter may not allow it. */
static size_t attached_bytes(uintptr_t address)
{
    /* An answer about what was at this address before must not be reused. Unloads count upwards. */
    static _Atomic uint32_t question;
    MtWorkspace *workspace = mt_workspace_borrow();
    const MtMapping *mapping = workspace ? mt_mapping_find(workspace, address, --question) : NULL;
    size_t size =
        mapping && mapping->header_start == address ? (size_t)(mapping->header_end - address) : 0;
    if (workspace)
        mt_workspace_return(workspace);
    return size;
}

MT_HOOK(void *, shmat, (int id, const void *hint, int flags))
{
    void *address = (void *)mt_resource_next(MT_FUNCTION_shmat)(id, hint, flags);
    MtCall call;
    if (address == (void *)-1 || !mt_call_enter(&call))
        return address;
    size_t size = attached_bytes((uintptr_t)address);
    if (!size)
        mt_send_count_lost();
    mt_call_leave();
    if (size)
        mt_resource_record_with_stack(MT_MESSAGE_SEGMENT_ATTACH, (uint32_t)id, (uintptr_t)address,
                                      size);
    return address;
}

MT_HOOK(int, shmdt, (const void *address))
{
    MtWordFunction *next = mt_resource_next(MT_FUNCTION_shmdt);
    mt_resource_record(MT_MESSAGE_SEGMENT_DETACH, 0, (uintptr_t)address, 0);
    return (int)next((long)address);
}
