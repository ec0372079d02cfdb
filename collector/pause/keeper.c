#include "collector/pause/keeper.h"

#include "collector/base/procfs.h"
#include "collector/pause/deadline.h"
#include "collector/pause/tracee.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_US = 100, RELEASE_LIMIT_US = 500000, LAST_RESORT_SECONDS = 5 };

typedef struct {
    const MtKeeperOrder *order;
    MtTasks tasks;
    MtTracees tracees; /* One for each task that has been asked to stop. */
} Keeper;

static volatile sig_atomic_t ending_signal;

/* The timer's second signal ends a release that is stuck. */
static void on_signal(int number)
{
    if (ending_signal && number == SIGALRM)
        _exit(ending_signal != MT_KEEPER_RELEASE);
    if (!ending_signal)
        ending_signal = number;
}

static bool time_is_up(void)
{
    sigset_t pending;
    return ending_signal || (sigpending(&pending) == 0 && sigismember(&pending, SIGALRM) == 1);
}

/* A thread in an uninterruptible sleep can outlast the limit. Those before it are let go then. */
static void await_stop_signal(const MtTasks *tasks, uint32_t index)
{
    pid_t tid = (pid_t)tasks->items[index];
    for (uint32_t released = 0;;) {
        int status;
        pid_t changed = waitpid(tid, &status, __WALL | WNOHANG);
        if (changed == 0) {
            while (released < index && time_is_up())
                mt_ptrace(MT_TRACE_DETACH, (pid_t)tasks->items[released++], 0, NULL);
            usleep(POLL_US);
        } else if (changed == tid && WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP) {
            mt_ptrace(MT_TRACE_CONTINUE, tid, 0, (void *)(uintptr_t)WSTOPSIG(status));
        } else {
            return;
        }
    }
}

/* Before Linux 3.4. Its SIGSTOP must be taken here, or it would stop the program for good. */
static int stop_by_signal(const MtTasks *tasks, uint32_t index)
{
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    sigprocmask(SIG_BLOCK, &timer, NULL);
    int error = mt_ptrace(MT_TRACE_ATTACH, (pid_t)tasks->items[index], 0, NULL);
    if (!error)
        await_stop_signal(tasks, index);
    sigprocmask(SIG_UNBLOCK, &timer, NULL);
    return error;
}

static int ask_to_stop(Keeper *keeper, uint32_t index)
{
    MtTracee *tracee = mt_array_push(&keeper->tracees);
    if (!tracee)
        return -ENOMEM;
    tracee->tid = keeper->tasks.items[index];
    mt_tracee_observe(tracee);
    int error = mt_ptrace(MT_TRACE_SEIZE, (pid_t)tracee->tid, 0, NULL);
    tracee->is_attached = error == -EIO || error == -EINVAL;
    if (tracee->is_attached)
        error = stop_by_signal(&keeper->tasks, index);
    else if (!error)
        error = mt_ptrace(MT_TRACE_INTERRUPT, (pid_t)tracee->tid, 0, NULL);
    if (!error)
        tracee->state = MT_TRACEE_STOPPING;
    return error && error != -ESRCH && mt_procfs_is_alive(tracee->tid) ? error : 0;
}

/* Returns 0, -EAGAIN if the thread has yet to stop, or another negative errno. It does not wait(),
 * which would swallow a signal that the thread was about to get. */
static int notice_stop(const Keeper *keeper, MtTracee *tracee)
{
    if (tracee->state != MT_TRACEE_STOPPING)
        return 0;
    MtThreadRegisters registers;
    int error = mt_registers_read((pid_t)tracee->tid, &registers);
    if (error == -ESRCH && mt_procfs_is_alive(tracee->tid))
        return -EAGAIN;
    if (error) {
        tracee->state = MT_TRACEE_GONE;
        return error == -ESRCH ? 0 : error;
    }
    mt_tracee_settle(tracee, &registers, keeper->order->pid, keeper->order->waits);
    mt_tracee_mind_filter(tracee, &registers, keeper->order->doubts_filters);
    if (ending_signal || keeper->order->only_ends_waits || keeper->order->job)
        return 0;
    registers.was_asleep = tracee->before.is_asleep;
    return write(keeper->order->registers_fd, &registers, sizeof registers) < 0 ? -errno : 0;
}

static int stop_new_tasks(Keeper *keeper)
{
    uint32_t first = keeper->tracees.count;
    int error = 0;
    for (uint32_t i = first; !error && i < keeper->tasks.count; i++)
        error = ending_signal ? -ETIMEDOUT : ask_to_stop(keeper, i);
    for (bool is_waiting = true; !error && is_waiting;) {
        is_waiting = false;
        for (uint32_t i = first; !error && i < keeper->tracees.count; i++) {
            int outcome = notice_stop(keeper, &keeper->tracees.items[i]);
            is_waiting |= outcome == -EAGAIN;
            error = outcome == -EAGAIN ? 0 : outcome;
        }
        if (is_waiting)
            usleep(POLL_US);
        error = ending_signal ? -ETIMEDOUT : error;
    }
    return error;
}

/* Until a look at the list finds no new thread. */
static int stop_all(Keeper *keeper)
{
    for (;;) {
        if (!mt_procfs_add_tasks(keeper->order->pid, &keeper->tasks))
            return -ESRCH;
        if (keeper->tracees.count == keeper->tasks.count)
            return 0;
        int error = stop_new_tasks(keeper);
        if (error)
            return error;
    }
}

static void keep_all_stopped(Keeper *keeper)
{
    int error = stop_all(keeper);
    if (!error && keeper->order->job)
        error = keeper->order->job(keeper->order->job_context, &keeper->tracees);
    const MtThreadRegisters last = { .size = (uint32_t)-error };
    if (ending_signal || write(keeper->order->registers_fd, &last, sizeof last) < 0 || last.size)
        return;
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    while (!ending_signal)
        sigsuspend(&usual);
    sigprocmask(SIG_SETMASK, &usual, NULL);
}

static void stop_those_due(Keeper *keeper)
{
    const MtWaits *waits = keeper->order->waits;
    for (uint32_t i = 0; i < waits->count; i++) {
        const MtWait *wait = &waits->items[i];
        if (wait->ends_us && wait->ends_us <= mt_deadline_now_us() &&
            mt_array_reserve(&keeper->tasks, keeper->tasks.count + 1))
            keeper->tasks.items[keeper->tasks.count++] = wait->tid;
    }
    stop_new_tasks(keeper);
}

/* A thread that the keeper's end frees at the entry of its call gets EINTR. */
static bool needs_keeper(const MtTracee *tracee)
{
    return tracee->state == MT_TRACEE_ENTERING ||
           (tracee->state == MT_TRACEE_STOPPING && tracee->is_restarted);
}

static void release_all(Keeper *keeper)
{
    const struct timeval last_resort = { .tv_sec = LAST_RESORT_SECONDS };
    setitimer(ITIMER_REAL, &(struct itimerval){ last_resort, last_resort }, NULL);
    uint64_t limit_us = mt_deadline_now_us() + RELEASE_LIMIT_US;
    for (bool has_more = true; has_more;) {
        bool has_time = mt_deadline_now_us() < limit_us;
        has_more = false;
        for (uint32_t i = 0; i < keeper->tracees.count; i++) {
            MtTracee *tracee = &keeper->tracees.items[i];
            bool is_busy = notice_stop(keeper, tracee) == -EAGAIN || mt_tracee_release(tracee);
            has_more |= is_busy && (has_time || needs_keeper(tracee));
        }
        if (has_more)
            usleep(POLL_US);
    }
    for (uint32_t i = 0; i < keeper->tracees.count; i++) {
        const MtTracee *tracee = &keeper->tracees.items[i];
        if (tracee->state == MT_TRACEE_WAITING && tracee->wait.ends_us != MT_WAIT_ENDLESS &&
            write(keeper->order->waits_fd, &tracee->wait, sizeof tracee->wait) < 0)
            break;
    }
}

static void arrange_end(unsigned limit_ms)
{
    static const int endings[] = { SIGALRM, SIGTERM, MT_KEEPER_RELEASE };
    setpgid(0, 0); /* Or a Ctrl+Z for the collector would put off the timer too. */
    struct sigaction action = { .sa_handler = on_signal };
    sigset_t blocked;
    sigfillset(&action.sa_mask);
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        sigaction(endings[i], &action, NULL);
        sigdelset(&blocked, endings[i]);
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const struct itimerval timer = { .it_value = { limit_ms / 1000, limit_ms % 1000 * 1000 },
                                     .it_interval.tv_sec = LAST_RESORT_SECONDS };
    setitimer(ITIMER_REAL, &timer, NULL);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

void mt_keeper_run(const MtKeeperOrder *order)
{
    Keeper keeper = { .order = order };
    arrange_end(order->limit_ms);
    if (order->only_ends_waits)
        stop_those_due(&keeper);
    else
        keep_all_stopped(&keeper);
    int status = ending_signal != MT_KEEPER_RELEASE;
    release_all(&keeper);
    _exit(status);
}
