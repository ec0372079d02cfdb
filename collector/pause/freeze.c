#include "collector/pause/freeze.h"

#include "collector/base/autoclose.h"
#include "collector/pause/keeper.h"
#include "collector/pause/tracee.h"

#include "collector/base/procfs.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { END_POLL_US = 100, PIPE_POLL_MS = 5, WAKING_LIMIT_MS = 1000, LONGEST_NAP_US = 900000 };

static bool start_keeper(MtFreeze *freeze, MtKeeperOrder order)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return false;
    order.waits = freeze->waits;
    order.waits_fd = ends[1];
    order.doubts_filters = freeze->doubts_filters;
    order.job = freeze->job;
    order.job_context = freeze->job_context;
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    pid_t keeper = fork();
    if (keeper == 0)
        mt_keeper_run(&order);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    close(ends[1]);
    if (keeper < 0) {
        close(ends[0]);
        return false;
    }
    freeze->keeper = keeper;
    freeze->waits_fd = ends[0];
    return true;
}

/* Returns whether it exited with status 0. */
static bool await_keeper(MtFreeze *freeze)
{
    int status = -1;
    while (waitpid(freeze->keeper, &status, WNOHANG) == 0) {
        mt_deadline_check(freeze->deadline);
        usleep(END_POLL_US);
    }
    freeze->keeper = 0;
    for (MtWait wait; read(freeze->waits_fd, &wait, sizeof wait) == sizeof wait;) {
        if (mt_array_reserve(freeze->waits, freeze->waits->count + 1))
            freeze->waits->items[freeze->waits->count++] = wait;
    }
    close(freeze->waits_fd);
    return status == 0;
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
    bool has_started = start_keeper(
        freeze, (MtKeeperOrder){ .pid = pid, .limit_ms = limit_ms, .registers_fd = ends[1] });
    close(ends[1]);
    if (!has_started)
        return -ENOMEM;
    /* The keeper has its copy, and reports anew those that go on. */
    freeze->waits->count = 0;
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
    kill(freeze->keeper, MT_KEEPER_RELEASE);
    return await_keeper(freeze);
}

uint64_t mt_waits_next_end_us(const MtWaits *waits)
{
    uint64_t next_us = MT_WAIT_ENDLESS;
    for (uint32_t i = 0; i < waits->count; i++) {
        if (waits->items[i].ends_us && waits->items[i].ends_us < next_us)
            next_us = waits->items[i].ends_us;
    }
    return next_us;
}

static bool goes_on(const MtWait *wait)
{
    MtThreadStatus status = mt_thread_status_read(wait->tid);
    return mt_wait_goes_on(wait, &status);
}

static void forget_due(MtWaits *waits, uint64_t now_us, bool keeps_those_going_on)
{
    for (uint32_t i = waits->count; i-- > 0;) {
        const MtWait *wait = &waits->items[i];
        if (wait->ends_us && wait->ends_us <= now_us && !(keeps_those_going_on && goes_on(wait)))
            waits->items[i] = waits->items[--waits->count];
    }
}

void mt_waits_end_those_due(MtWaits *waits, uint32_t pid)
{
    if (!waits->count)
        return;
    uint64_t now_us = mt_deadline_now_us();
    forget_due(waits, now_us, true);
    if (mt_waits_next_end_us(waits) > now_us)
        return;
    MtFreeze freeze = { .deadline = &(MtDeadline){ 0 }, .waits = waits };
    const MtKeeperOrder order = { .pid = pid,
                                  .limit_ms = WAKING_LIMIT_MS,
                                  .only_ends_waits = true };
    bool has_started = start_keeper(&freeze, order);
    forget_due(waits, now_us, false);
    if (has_started)
        await_keeper(&freeze);
}

void mt_waits_end_in_background(MtWaits *waits, uint32_t pid)
{
    if (mt_waits_next_end_us(waits) == MT_WAIT_ENDLESS || fork() != 0)
        return;
    setsid();
    mt_procfs_close_all_but(-1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    for (uint64_t next_us; (next_us = mt_waits_next_end_us(waits)) != MT_WAIT_ENDLESS;) {
        uint64_t now_us = mt_deadline_now_us();
        if (next_us > now_us)
            usleep(next_us - now_us < LONGEST_NAP_US ? (unsigned)(next_us - now_us)
                                                     : LONGEST_NAP_US);
        /* Most calls return long before their time is up. */
        forget_due(waits, MT_WAIT_ENDLESS, true);
        mt_waits_end_those_due(waits, pid);
    }
    _exit(0);
}

bool mt_waits_need_rest(const MtWaits *waits)
{
    for (uint32_t i = 0; i < waits->count; i++) {
        const MtWait *wait = &waits->items[i];
        if (!wait->ends_us &&
            mt_deadline_now_us() - wait->restarted_us < wait->restarted_us - wait->began_us &&
            goes_on(wait))
            return true;
    }
    return false;
}
