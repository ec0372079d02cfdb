#include "preload/session/lifecycle.h"

#include "preload/base/arena.h"
#include "preload/base/next.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/hooks/cxx.h"
#include "preload/hooks/libunwind.h"
#include "preload/session/exit-scan.h"
#include "preload/session/join.h"
#include "preload/session/sampling.h"
#include "preload/stack/bounds.h"
#include "preload/stack/nodes.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ADVICE_WIPE_ON_FORK = 18,
    EXIT_WAIT_MS = 2000,
    START_WAIT_MS = 5000,
    /* Address space for everything that the shim will need, if it cannot ask later. */
    RESERVED_BYTES = sizeof(void *) == 4 ? 32 << 20 : 512 << 20,
};

typedef enum { UNTOUCHED, FINDING_NEXT, NEXT_FOUND, STARTING, RECORDING, STOPPED } Stage;

static _Atomic uint32_t stage;
static _Atomic uint32_t missed_calls; /* By threads that gave up waiting for the start. */
static bool not_recording;
volatile bool *mt_recording = &not_recording;

bool mt_lifecycle_is_starting(void)
{
    return mt_local.is_starting || stage == FINDING_NEXT;
}

void mt_lifecycle_stop(void)
{
    stage = STOPPED;
    *mt_recording = false;
}

/* Moves on to the stage after `from`, or waits for another thread that has. That one may need a
 * lock which this one holds, so the wait has a limit. */
static bool claim_stage(uint32_t from)
{
    uint32_t seen = stage;
    if (seen == from && atomic_compare_exchange_strong(&stage, &seen, from + 1))
        return mt_local.is_starting = true;
    if (seen != from + 1 || mt_local.is_starting)
        return false;
    for (unsigned tries = 0; !mt_next.syscall && tries < 1U << 20; tries++)
        sched_yield();
    if (missed_calls || !mt_next.syscall || !mt_futex_wait(&stage, seen, START_WAIT_MS))
        missed_calls++;
    return false;
}

static void reach_stage(Stage next)
{
    mt_local.is_starting = false;
    stage = next;
    mt_futex_wake(&stage);
}

void mt_lifecycle_find_next(void)
{
    if (!claim_stage(UNTOUCHED))
        return;
    int saved_errno = errno;
    mt_next_find();
    errno = saved_errno;
    reach_stage(NEXT_FOUND);
}

static bool begin_recording(void)
{
    /* Its environment is another user's, who must not pick files to write or see its memory. */
    if (getauxval(AT_SECURE))
        return false;
    mt_page_bytes = getauxval(AT_PAGESZ);
    mt_settings_read();
    const char *executable = mt_join_describe_process();
    if (!mt_join_is_wanted())
        return false;
    if (mt_settings.no_syscalls)
        mt_arena_reserve(RESERVED_BYTES);
    bool *flag = mt_map(NULL, mt_page_bytes, -1);
    if (!flag || !mt_nodes_reset() || (mt_settings.sample_bytes && !mt_sampling_start())) {
        mt_say_and_log("no memory to start with; running untraced");
        return false;
    }
    mt_bounds_start();
    mt_modules_start(executable);
    if (!mt_join_start())
        return false;
    mt_syscall(SYS_madvise, flag, mt_page_bytes, ADVICE_WIPE_ON_FORK);
    *flag = true;
    mt_recording = flag;
    return true;
}

static void start(void)
{
    if (!claim_stage(NEXT_FOUND))
        return;
    int saved_errno = errno;
    reach_stage(begin_recording() ? RECORDING : STOPPED);
    if (stage == RECORDING)
        mt_channel.ring->lost_events += missed_calls;
    errno = saved_errno;
}

bool mt_lifecycle_is_recording(void)
{
    if (stage < RECORDING) {
        mt_lifecycle_find_next();
        /* Before libc's own constructor there is neither; clearenv() removes the first. */
        if (environ || (program_invocation_name && *program_invocation_name))
            start();
    } else if (stage == RECORDING) {
        mt_fork_notice_child();
    }
    return stage == RECORDING;
}

static MT_NOINLINE bool has_children(void)
{
    siginfo_t info;
    return mt_syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static void record_exit(int status, bool scans)
{
    MtCall call = { 0 }; /* The scan reads this frame, and must find no stale pointer. */
    if (stage != RECORDING || !mt_call_enter(&call))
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

void mt_lifecycle_exit(int status)
{
    /* A child that leaves at once would pay for a scan of all that it inherited. */
    record_exit(status, mt_settings.scans_at_exit && !mt_join_is_forked());
}

void mt_lifecycle_detach(void)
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

/* What takes libc's locks waits until here: the first hook may be called with one held. */
__attribute__((constructor)) static void construct(void)
{
    mt_lifecycle_find_next();
    start();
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
    mt_fork_register_handlers();
#ifdef __GLIBC__
    on_exit(finish, NULL);
#else
    atexit(finish_without_status);
#endif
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
