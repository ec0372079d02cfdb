/* Calls the real function behind a hook. No hook here holds the guard meanwhile, because the call
 * may block, be cancelled, or allocate on the program's behalf. */
#pragma once

#include "preload/base/resource-functions.h"
#include "preload/session/lifecycle.h"

MtWordFunction *mt_resource_find_next(MtResourceFunction function);

/* Returns NULL if no library has the function. */
MT_INLINE MtWordFunction *mt_resource_next(MtResourceFunction function)
{
    if (MT_LIKELY(mt_next_resource[function]))
        return mt_next_resource[function];
    return mt_resource_find_next(function);
}
