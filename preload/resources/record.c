#include "preload/resources/record.h"

#include "preload/base/send.h"
#include "preload/hooks/call.h"

bool mt_resource_record(MtMessageType type, uint32_t extra, uintptr_t address, size_t size)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return false;
    if (!mt_send(type, 0, 0, extra, address, size))
        mt_send_count_lost();
    mt_call_leave();
    return true;
}

bool mt_resource_record_with_stack(MtMessageType type, uint32_t extra, uintptr_t address,
                                   size_t size)
{
    MtCall call;
    if (!mt_call_enter(&call))
        return false;
    mt_call_acquired(&call, type, extra, (const void *)address, size);
    mt_call_leave();
    return true;
}
