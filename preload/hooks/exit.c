#include "preload/hooks/exit.h"

#include "preload/base/libc.h"
#include "preload/base/pid.h"
#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/session/exit-scan.h"
#include "preload/session/join.h"
#include "preload/session/lifecycle.h"

#include <sys/wait.h>

enum { EXIT_WAIT_MS = 2000 };

static struct {
    _Atomic unsigned stages_left;
    int status;
} ending = { .stages_left = 2, .status = -1 };

static MT_NOINLINE bool has_children(void)
{
    siginfo_t info;
    return mt_syscall(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* An end does not enter a call as other hooks do, since it needs no stack and no thread. */
static bool can_report(void)
{
    return mt_lifecycle_has_joined() && mt_lifecycle_is_recording();
}

static bool can_scan(void)
{
    return mt_settings.scans_at_exit && !mt_syscalls_forbidden && !mt_send_is_stalled();
}

void mt_exit_record(int status)
{
    if (!can_report())
        return;
    /* A child may be about to join, so the collector should not leave yet. */
    uint32_t flags =
        (status >= 0 ? MT_EXIT_HAS_STATUS : 0) | (has_children() ? MT_EXIT_HAS_CHILDREN : 0);
    bool is_heard = can_scan() ? mt_exit_scan(flags, status & 0xff)
                               : mt_send(MT_MESSAGE_EXIT, 0, 0, flags, 0, status & 0xff);
    if (is_heard && mt_join_waits_at_exit() && !mt_send_is_stalled()) {
        mt_send_ring_doorbell();
        mt_futex_wait(&mt_channel.ring->saved, 0, EXIT_WAIT_MS);
    }
}

void mt_exit_before_exec(void)
{
    mt_lifecycle_find_next();
    if (mt_lifecycle_has_joined() && !mt_join_is_brief_fork() && mt_pid_is_recorded() &&
        can_report() && can_scan())
        mt_exit_scan_and_live_on(MT_CAUSE_EXEC);
}

static MT_NOINLINE bool stops_process(int signal_number)
{
    return (signal_number == SIGTERM || signal_number == SIGINT || signal_number == SIGHUP) &&
           mt_signal_has_default_action(signal_number);
}

void mt_exit_before_signal(int signal_number)
{
    mt_lifecycle_find_next();
    if (mt_lifecycle_has_joined() && can_scan() && stops_process(signal_number) &&
        mt_pid_is_recorded() && can_report())
        mt_exit_scan_and_live_on(MT_CAUSE_STOP);
}

/* Runs as an exit handler, as a destructor, and for mt_exit_add_stage(). Which of them comes last
 * depends on the libc, and that one follows the other libraries' destructors. */
static void finish(int status, void *unused)
{
    (void)unused;
    if (status >= 0)
        ending.status = status;
    if (--ending.stages_left == 0)
        mt_exit_record(ending.status);
}

void mt_exit_pass_stage(void)
{
    finish(-1, NULL);
}
MT_RUN_FROM(".fini_array", mt_exit_pass_stage);

void mt_exit_add_stage(void)
{
    ending.stages_left++;
}

void mt_exit_register_handler(void)
{
    if (mt_libc.on_exit)
        mt_libc.on_exit(finish, NULL);
    else
        mt_libc.atexit(mt_exit_pass_stage);
}

void mt_exit_begin_late(void)
{
    mt_exit_pass_stage();
    /* glibc runs a handler that is added this late after the remaining destructors. musl does not
     * run it at all. */
    if (!mt_libc.on_exit || mt_libc.on_exit(finish, NULL) != 0)
        mt_exit_pass_stage();
}
