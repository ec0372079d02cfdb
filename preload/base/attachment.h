/* Whether a collector has put this shim into a running process, and what it has left for it. */
#pragma once

#include "common/attachment.h"
#include "preload/base/compiler.h"

/* It is zeros in a shim that the loader has loaded. */
extern MT_HIDDEN MtAttachment mt_attachment;

MT_INLINE bool mt_is_attached(void)
{
    return !MT_IS_LINKED_IN && atomic_load_explicit(&mt_attachment.state, memory_order_relaxed);
}

/* The symbol tables of an attached process name the hooks. This gives the function behind one, and
 * any other address as it is. */
static inline void *mt_attachment_real(void *address)
{
    for (uintptr_t i = 0; i < mt_attachment.redirection_count; i++) {
        if (mt_attachment.redirections[i].hook == (uintptr_t)address)
            return (void *)mt_attachment.redirections[i].real;
    }
    return address;
}
