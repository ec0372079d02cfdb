#include "preload/hooks/exit.h"

#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/session/exit-scan.h"
#include "preload/session/join.h"

#include <stdlib.h>
#include <sys/wait.h>

enum { EXIT_WAIT_MS = 2000 };

static MT_NOINLINE bool has_children(void)
{
    siginfo_t info;
    return mt_syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void record_exit(int status, bool scans)
{
    MtCall call = { 0 }; /* The scan reads this frame, and must find no stale pointer. */
    if (!mt_lifecycle_has_joined() || !mt_call_enter(&call))
        return;
    /* A child may be about to join, so the collector should not leave yet. */
    uint32_t flags =
        (status >= 0 ? MT_EXIT_HAS_STATUS : 0) | (has_children() ? MT_EXIT_HAS_CHILDREN : 0);
    bool is_heard =
        scans && !mt_settings.sample_bytes && !mt_syscalls_forbidden && !mt_send_is_stalled()
            ? mt_exit_scan(flags, status & 0xff)
            : mt_send(MT_MESSAGE_EXIT, 0, 0, flags, 0, status & 0xff);
    if (is_heard && mt_join_waits_at_exit() && !mt_send_is_stalled()) {
        mt_send_ring_doorbell();
        mt_futex_wait(&mt_channel.ring->saved, 0, EXIT_WAIT_MS);
    }
    mt_call_leave();
}

void mt_exit_record(int status)
{
    /* A child that leaves at once would pay for a scan of all that it inherited. */
    record_exit(status, mt_settings.scans_at_exit && !mt_join_is_forked());
}

void mt_exit_record_detach(void)
{
    record_exit(0, false);
}

/* Runs both as an exit handler and as a destructor. Which of them comes last depends on the libc,
 * and that one follows the other libraries' destructors. */
static void finish(int status, void *unused)
{
    (void)unused;
    static _Atomic unsigned calls;
    static int known_status = -1;
    if (status >= 0)
        known_status = status;
    if (++calls == 2)
        record_exit(known_status, mt_settings.scans_at_exit);
}

__attribute__((destructor)) static void finish_without_status(void)
{
    finish(-1, NULL);
}

void mt_exit_register_handler(void)
{
#ifdef __GLIBC__
    on_exit(finish, NULL);
#else
    atexit(finish_without_status);
#endif
}
