#include "preload/stack/bounds.h"

#include "preload/base/auxiliary.h"
#include "preload/base/libc.h"
#include "preload/base/system.h"

#include "preload/base/settings.h"
#include <sys/resource.h>

enum {
    /* The kernel keeps at least this much free of other mappings below the first stack. */
    MAX_MAIN_STACK_BYTES = 128 << 20,
    MAX_FOREIGN_FRAME_BYTES = 1 << 20,
};

static uintptr_t main_top;
static uintptr_t main_bytes;
static size_t usual_thread_bytes;

void mt_bounds_start(void)
{
    uint64_t limit = mt_resource_limit(RLIMIT_STACK).soft;
    main_bytes = limit < MAX_MAIN_STACK_BYTES ? (uintptr_t)limit : MAX_MAIN_STACK_BYTES;
    main_top = mt_auxiliary_value(AT_RANDOM) & -sizeof(uintptr_t);
    if (mt_syscall(SYS_gettid) == mt_syscall(SYS_getpid))
        mt_local.is_main = true;

    /* musl takes a lock for this, so it is asked only if need be. */
    if (!mt_settings.no_syscalls || !mt_libc.pthread_attr_getstacksize)
        return;
    MtThreadAttributes defaults;
    mt_libc.pthread_attr_init(&defaults.attributes);
    mt_libc.pthread_attr_getstacksize(&defaults.attributes, &usual_thread_bytes);
    mt_libc.pthread_attr_destroy(&defaults.attributes);
}

/* Whether `page` belongs to the calling thread's own stack. Every thread's stack ends in a guard
 * page, so it does if all the pages from there to `top` are readable. */
static bool reaches_own_stack(uintptr_t page, uintptr_t top)
{
    if (page < mt_local.stack_floor)
        return false;
    if (mt_syscalls_forbidden)
        return top - page <= usual_thread_bytes;
    uintptr_t known = mt_local.stack_low ? mt_local.stack_low : top & -mt_page_bytes;
    for (page += mt_page_bytes; page < known; page += mt_page_bytes) {
        if (!mt_is_readable(page)) {
            mt_local.stack_floor = page;
            return false;
        }
    }
    return true;
}

void mt_bounds_find(uintptr_t sp, MtBounds *out)
{
    bool is_main = mt_local.is_main;
    uintptr_t top = is_main ? main_top : mt_local_anchor();
    uintptr_t page = sp & -mt_page_bytes;
    out->is_own = sp < top;
    out->guesses = 0;
    if (out->is_own && (!mt_local.stack_low || page < mt_local.stack_low)) {
        out->is_own = (is_main && top - sp < main_bytes) || reaches_own_stack(page, top);
        if (out->is_own)
            mt_local.stack_low = page;
    }
    /* A foreign stack pointer can come from a damaged signal frame. */
    size_t size = out->is_own ? top - page : mt_is_readable(page) ? mt_page_bytes : 0;
    out->span = (MtSpan){ page, size, (const uint8_t *)page };
}

uintptr_t mt_bounds_main_top(void)
{
    return mt_local.is_main ? main_top : 0;
}

bool mt_bounds_extend(MtBounds *bounds, uintptr_t end)
{
    MtSpan *span = &bounds->span;
    size_t before = span->size;
    if (bounds->is_own || end - (span->start + before) > MAX_FOREIGN_FRAME_BYTES)
        return false;
    while (span->start + span->size < end && mt_is_readable(span->start + span->size))
        span->size += mt_page_bytes;
    return span->size > before;
}
