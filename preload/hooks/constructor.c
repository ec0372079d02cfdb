/* Starts the shim when the loader has mapped it. */
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/hooks/allocators.h"
#include "preload/hooks/call.h"
#include "preload/hooks/cxx.h"
#include "preload/hooks/exit.h"
#include "preload/hooks/fork.h"
#include "preload/hooks/libunwind.h"
#include "preload/session/join.h"

#include <errno.h>

/* A hook may have started the recording already. Whatever takes one of libc's locks is left for
 * here, because that hook may have been called with the lock held. */
static void construct(void)
{
    mt_lifecycle_find_next();
    mt_lifecycle_start();
    MtCall call;
    bool is_recording = mt_call_enter(&call);
    mt_local.is_starting = true;
    mt_cxx_find_operators();
    mt_local.is_starting = false;
    if (!is_recording) {
        mt_join_export_session();
        return;
    }
    int saved_errno = errno;
    mt_join_export_session();
    mt_allocators_start();
    /* uClibc allocates its lists of handlers, and later frees them where the hooks see it. */
    mt_local.is_starting = true;
    mt_fork_register_handlers();
    mt_exit_register_handler();
    mt_local.is_starting = false;
    if (mt_settings.unwind == MT_UNWIND_LIBUNWIND && !mt_libunwind_load())
        mt_say(
            "MEMTRACE_UNWIND=libunwind: libunwind.so.8 is missing or crashes; using tables only");
    if (mt_settings.no_syscalls) {
        mt_thread_current();
        mt_syscalls_forbidden = true;
    }
    errno = saved_errno;
    mt_call_leave();
}
MT_RUN_FROM(".init_array", construct);
