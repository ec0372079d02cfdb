#include "collector/pause/tracee.h"

#include "collector/base/procfs.h"
#include "collector/pause/call-timeout.h"
#include "collector/pause/deadline.h"

#include "collector/base/seccomp.h"
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>

/* With this option a stop at a call has a code that is no signal, so none is sent if we die. */
enum { MARK_CALL_STOPS = 1, CALL_STOP_CODE = SIGTRAP | 0x80, EVENT_STOP = 128 };

/* Signals 32 to 34 are libc's own. */
#define LIBC_SIGNALS (7ULL << 31)

MtStop mt_tracee_find_stop(const MtTracee *tracee, siginfo_t *info)
{
    int error = mt_ptrace(MT_TRACE_GET_SIGNAL, (pid_t)tracee->tid, 0, info);
    if (error)
        return error == -ESRCH ? MT_STOP_NONE : MT_STOP_BY_JOB_CONTROL;
    if (info->si_code >> 8 == EVENT_STOP)
        return info->si_signo == SIGTRAP ? MT_STOP_BY_US : MT_STOP_BY_JOB_CONTROL;
    if (info->si_signo == SIGTRAP && info->si_code == CALL_STOP_CODE)
        return MT_STOP_AT_CALL;
    return tracee->is_attached && tracee->state <= MT_TRACEE_STOPPED ? MT_STOP_BY_US
                                                                     : MT_STOP_FOR_SIGNAL;
}

static MtStop find_stop(const MtTracee *tracee, int *signal_number)
{
    siginfo_t info;
    MtStop stop = mt_tracee_find_stop(tracee, &info);
    *signal_number = stop == MT_STOP_FOR_SIGNAL ? info.si_signo : 0;
    return stop;
}

bool mt_tracee_mark_calls(const MtTracee *tracee)
{
    return !mt_ptrace(MT_TRACE_SET_OPTIONS, (pid_t)tracee->tid, 0, (void *)MARK_CALL_STOPS);
}

void mt_tracee_observe(MtTracee *tracee)
{
    tracee->observed_us = mt_deadline_now_us();
    tracee->last_run = mt_last_run_read(tracee->tid);
    tracee->before = mt_thread_status_read(tracee->tid);
    tracee->hints.has_first_argument =
        tracee->before.is_asleep &&
        mt_call_peek_first_argument(tracee->tid, &tracee->hints.first_argument);
}

static MtWait describe_wait(const MtTracee *tracee, bool has_slept, uint32_t pid,
                            const MtWaits *waits)
{
    for (uint32_t i = 0; has_slept && i < waits->count; i++) {
        if (waits->items[i].tid == tracee->tid &&
            mt_wait_goes_on(&waits->items[i], &tracee->before))
            return waits->items[i];
    }
    uint64_t slept_us = mt_last_run_elapsed_us(tracee->last_run, mt_last_run_read(tracee->tid));
    MtTimeout timeout = mt_call_timeout(&tracee->call, pid);
    MtWait wait = { .tid = tracee->tid,
                    .began_us = mt_deadline_now_us(),
                    .ends_us = timeout.us,
                    .timeout_result = timeout.result };
    if (has_slept && slept_us < wait.began_us)
        wait.began_us -= slept_us;
    if (timeout.us && timeout.us != MT_WAIT_ENDLESS)
        wait.ends_us += wait.began_us;
    return wait;
}

bool mt_tracee_has_only_slept(const MtTracee *tracee)
{
    return tracee->before.is_asleep &&
           mt_thread_status_read(tracee->tid).switches == tracee->before.switches + 1;
}

void mt_tracee_settle(MtTracee *tracee, const MtThreadRegisters *registers, uint32_t pid,
                      const MtWaits *waits)
{
    int signal_number;
    bool is_same_call = tracee->is_restarted;
    tracee->state = MT_TRACEE_STOPPED;
    tracee->is_restarted = false;
    tracee->restarting_signals = 0;
    MtCallHints *hints = &tracee->hints;
    hints->may_follow_handler =
        !is_same_call && !tracee->before.is_asleep && tracee->before.caught_signals & ~LIBC_SIGNALS;
    if (is_same_call)
        *hints = (MtCallHints){ .has_first_argument = true,
                                .first_argument = tracee->call.arguments[0] };
    else if (hints->has_first_argument)
        hints->has_first_argument = mt_tracee_has_only_slept(tracee);
    if (find_stop(tracee, &signal_number) == MT_STOP_BY_JOB_CONTROL ||
        !mt_call_find(registers, hints, &tracee->call))
        return;
    /* This comes first, since until then the keeper's death would leave the EINTR. */
    mt_call_restart(&tracee->call);
    tracee->is_restarted = true;
    if (!is_same_call)
        tracee->wait = describe_wait(tracee, mt_tracee_has_only_slept(tracee), pid, waits);

    /* It was asleep when its time was up, so what it waits for had not come. */
    if (!signal_number && tracee->wait.ends_us && tracee->wait.ends_us <= tracee->observed_us) {
        mt_call_finish(&tracee->call, tracee->wait.timeout_result);
        tracee->is_restarted = false;
    }
}

void mt_tracee_mind_filter(const MtTracee *tracee, const MtThreadRegisters *registers,
                           bool doubts_filters)
{
    const uint32_t number = SYS_restart_syscall;
    MtVerdict verdict = MT_FILTER_ALLOWS;
    if (tracee->before.has_filter)
        mt_seccomp_judge(tracee->tid, &number, 1, &verdict);
    if (verdict == MT_FILTER_UNREADABLE ? doubts_filters : verdict != MT_FILTER_ALLOWS)
        mt_call_avoid_resuming(registers);
}

static bool detach(MtTracee *tracee, int signal_number)
{
    mt_ptrace(MT_TRACE_DETACH, (pid_t)tracee->tid, 0, (void *)(intptr_t)signal_number);
    tracee->state = MT_TRACEE_GONE;
    return false;
}

static bool run_to_call(MtTracee *tracee, int signal_number, MtTraceeState state)
{
    pid_t tid = (pid_t)tracee->tid;
    if (!mt_tracee_mark_calls(tracee) ||
        mt_ptrace(MT_TRACE_TO_NEXT_CALL, tid, 0, (void *)(intptr_t)signal_number))
        return detach(tracee, signal_number);
    tracee->state = state;
    return true;
}

/* For a call that has returned. A signal that the program ignores, such as SIGCHLD, interrupts it
 * too while it is traced. */
static bool stop_again(MtTracee *tracee)
{
    pid_t tid = (pid_t)tracee->tid;
    if (mt_ptrace(MT_TRACE_INTERRUPT, tid, 0, NULL) || mt_ptrace(MT_TRACE_CONTINUE, tid, 0, NULL))
        return detach(tracee, 0);
    tracee->state = MT_TRACEE_STOPPING;
    return true;
}

bool mt_tracee_make_way_for_handler(MtTracee *tracee, int signal_number)
{
    uint64_t bit = signal_number <= 64 ? 1ULL << (signal_number - 1) : 0;
    if (bit && !(mt_thread_status_read(tracee->tid).caught_signals & bit))
        return false;
    if (tracee->is_restarted && !(tracee->restarting_signals & bit))
        mt_call_yield_to_handler(&tracee->call);
    tracee->is_restarted = false;
    return true;
}

/* The thread is followed until it sleeps in the call. If the call returned at once and the thread
 * slept in the next, that one would be taken for it, and be ended early. */
bool mt_tracee_release(MtTracee *tracee)
{
    if (tracee->state < MT_TRACEE_STOPPED)
        return false;
    int signal_number;
    MtStop stop = find_stop(tracee, &signal_number);
    if (stop == MT_STOP_NONE) {
        MtThreadStatus status = mt_thread_status_read(tracee->tid);
        if (tracee->state == MT_TRACEE_WAITING && !mt_wait_goes_on(&tracee->wait, &status))
            tracee->state = MT_TRACEE_ENTERED;
        if (tracee->state == MT_TRACEE_ENTERED && status.is_asleep &&
            status.switches > tracee->wait.switches) {
            tracee->wait.switches = status.switches;
            tracee->wait.restarted_us = mt_deadline_now_us();
            tracee->state = MT_TRACEE_WAITING;
        }
        return tracee->state != MT_TRACEE_WAITING && mt_procfs_is_alive(tracee->tid);
    }
    if (stop == MT_STOP_AT_CALL && tracee->state >= MT_TRACEE_ENTERED)
        return stop_again(tracee);
    if (!tracee->is_restarted || tracee->state >= MT_TRACEE_ENTERED ||
        stop == MT_STOP_BY_JOB_CONTROL)
        return detach(tracee, signal_number);
    if (stop == MT_STOP_FOR_SIGNAL && mt_tracee_make_way_for_handler(tracee, signal_number))
        return detach(tracee, signal_number);
    if (stop == MT_STOP_AT_CALL) {
        tracee->wait.switches = mt_thread_status_read(tracee->tid).switches;
        return run_to_call(tracee, 0, MT_TRACEE_ENTERED);
    }
    return run_to_call(tracee, signal_number, MT_TRACEE_ENTERING);
}
