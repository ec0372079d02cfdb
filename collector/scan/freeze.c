#include "collector/scan/freeze.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
    TRACE_CONTINUE = 7,
    TRACE_ATTACH = 16,
    TRACE_DETACH = 17,
    TRACE_SEIZE = 0x4206,
    TRACE_INTERRUPT = 0x4207,
};
enum { STOP_POLL_US = 100, PIPE_POLL_MS = 5 };

static bool time_is_up(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGALRM) == 1;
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
                mt_ptrace(TRACE_DETACH, (pid_t)tasks->items[released++], 0, NULL);
            usleep(STOP_POLL_US);
        } else if (changed == tid && WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP) {
            mt_ptrace(TRACE_CONTINUE, tid, 0, (void *)(uintptr_t)WSTOPSIG(status));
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
    int error = mt_ptrace(TRACE_ATTACH, (pid_t)tasks->items[index], 0, NULL);
    if (!error)
        await_stop_signal(tasks, index);
    sigprocmask(SIG_UNBLOCK, &timer, NULL);
    return error;
}

static int ask_to_stop(const MtTasks *tasks, uint32_t index)
{
    pid_t tid = (pid_t)tasks->items[index];
    int error = mt_ptrace(TRACE_SEIZE, tid, 0, NULL);
    if (error == -EIO || error == -EINVAL)
        error = stop_by_signal(tasks, index);
    else if (!error)
        error = mt_ptrace(TRACE_INTERRUPT, tid, 0, NULL);
    return error && error != -ESRCH && mt_procfs_is_alive((uint32_t)tid) ? error : 0;
}

/* It does not wait(), which would swallow a signal that the thread was about to get. */
static int report_when_stopped(pid_t tid, int fd)
{
    MtThreadRegisters registers;
    int error;
    while ((error = mt_registers_read(tid, &registers)) == -ESRCH) {
        if (!mt_procfs_is_alive((uint32_t)tid))
            return 0;
        usleep(STOP_POLL_US);
    }
    return error ? error : write(fd, &registers, sizeof registers) < 0 ? -errno : 0;
}

/* Until a look at the list finds no new thread. */
static int stop_all(uint32_t pid, int fd)
{
    MtTasks tasks = { 0 };
    for (uint32_t known = 0;; known = tasks.count) {
        if (!mt_procfs_add_tasks(pid, &tasks))
            return -ESRCH;
        int error = 0;
        for (uint32_t i = known; !error && i < tasks.count; i++)
            error = ask_to_stop(&tasks, i);
        for (uint32_t i = known; !error && i < tasks.count; i++)
            error = report_when_stopped((pid_t)tasks.items[i], fd);
        if (error || known == tasks.count)
            return error;
    }
}

static void keep_stopped(uint32_t pid, unsigned limit_ms, int fd)
{
    setpgid(0, 0); /* Or a Ctrl+Z for the collector would put off the timer too. */
    signal(SIGALRM, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGALRM);
    const struct itimerval timer = { .it_value = { limit_ms / 1000, limit_ms % 1000 * 1000 } };
    setitimer(ITIMER_REAL, &timer, NULL);
    /* The last report has no thread, and the error as its size. */
    const MtThreadRegisters last = { .size = (uint32_t)-stop_all(pid, fd) };
    if (write(fd, &last, sizeof last) > 0) {
        while (!last.size)
            pause();
    }
    _exit(0);
}

static int collect_reports(MtFreeze *freeze, int fd)
{
    for (;;) {
        if (!mt_deadline_check(freeze->deadline))
            return -ETIMEDOUT;
        if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, PIPE_POLL_MS) <= 0)
            continue;
        MtThreadRegisters report;
        if (read(fd, &report, sizeof report) != sizeof report)
            return -ETIMEDOUT;
        if (!report.tid)
            return -(int)report.size;
        MtThreadRegisters *thread = mt_array_push(&freeze->threads);
        if (!thread)
            return -ENOMEM;
        *thread = report;
    }
}

int mt_freeze(MtFreeze *freeze, uint32_t pid, unsigned limit_ms)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -ENOMEM;
    mt_autoclose int reports = ends[0];
    pid_t keeper = fork();
    if (keeper == 0)
        keep_stopped(pid, limit_ms, ends[1]);
    close(ends[1]);
    if (keeper < 0)
        return -ENOMEM;
    freeze->keeper = keeper;
    int error = collect_reports(freeze, reports);
    if (error) {
        mt_thaw(freeze);
        mt_array_clear(&freeze->threads);
    }
    return error;
}

bool mt_thaw(MtFreeze *freeze)
{
    if (!freeze->keeper)
        return true;
    /* Not SIGKILL, for the sake of stop_by_signal(). */
    bool was_keeping = waitpid(freeze->keeper, NULL, WNOHANG) == 0;
    if (was_keeping) {
        kill(freeze->keeper, SIGALRM);
        while (waitpid(freeze->keeper, NULL, WNOHANG) == 0) {
            mt_deadline_check(freeze->deadline);
            usleep(STOP_POLL_US);
        }
    }
    freeze->keeper = 0;
    return was_keeping;
}
