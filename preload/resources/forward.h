/* Calls the real function behind a hook. No hook here holds the guard meanwhile, because the call
 * may block, be cancelled, or allocate on the program's behalf. */
#pragma once

#include "preload/base/resource-functions.h"
#include "preload/session/lifecycle.h"

MT_INLINE MtWordFunction *mt_resource_next(MtResourceFunction function)
{
    if (MT_UNLIKELY(!mt_next_resource[function]))
        mt_lifecycle_find_next();
    return mt_next_resource[function];
}
