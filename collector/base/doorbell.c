#include "collector/base/doorbell.h"

#include "collector/base/shared-memory.h"
#include "common/ring.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { FUTEX_WAIT = 0, FUTEX_WAKE = 1 };
enum { HEARTBEAT_US = 50000 };

static MtDoorbell *doorbell;
static int shared_fd = -1;
static uintptr_t page_bytes;
static volatile sig_atomic_t received[MT_CLASSIC_SIGNALS];

static void ring_for_signal(int signal_number)
{
    received[signal_number] = true;
    atomic_fetch_add(&doorbell->rings, 1);
}

/* Where shared memory is a plain file, a process can shrink it under us. */
static void replace_missing_page(int signal_number, siginfo_t *info, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)info->si_addr & -page_bytes);
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != page) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

static void take_over_signals(void)
{
    /* A timed futex wait is interrupted or sees the new count, even with SA_RESTART. */
    const struct sigaction ring = { .sa_handler = ring_for_signal, .sa_flags = SA_RESTART };
    const int wanted[] = { SIGIO, SIGCHLD, SIGTERM, SIGINT, SIGHUP };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        struct sigaction old;
        sigaction(wanted[i], &ring, &old);
        if (wanted[i] == SIGHUP && old.sa_handler == SIG_IGN)
            sigaction(SIGHUP, &old, NULL);
    }
    const struct sigaction repair = { .sa_sigaction = replace_missing_page,
                                      .sa_flags = SA_SIGINFO };
    sigaction(SIGBUS, &repair, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int mt_doorbell_install(void)
{
    MtSharedMemory shared;
    int error =
        mt_shared_memory_create(MT_SHARED_NAME, sizeof *doorbell, sizeof *doorbell, &shared);
    if (error)
        return error;
    close(shared.locked_fd);
    doorbell = shared.memory;
    shared_fd = shared.own_fd;
    page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    take_over_signals();
    return 0;
}

static void beat(int signal_number)
{
    (void)signal_number;
    atomic_fetch_add(&doorbell->heartbeat, 1);
}

void mt_doorbell_show_work(bool is_on)
{
    /* This timer runs only in user mode, so it never wakes the collector or cuts a call short. */
    const struct timeval period = { .tv_usec = is_on ? HEARTBEAT_US : 0 };
    sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = beat, .sa_flags = SA_RESTART }, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ period, period }, NULL);
}

int mt_doorbell_fd(void)
{
    return shared_fd;
}

void mt_doorbell_watch(int fd)
{
    fcntl(fd, F_SETOWN, getpid());
    fcntl(fd, F_SETFL, O_NONBLOCK | O_ASYNC);
}

uint32_t mt_doorbell_rings(void)
{
    return atomic_load(&doorbell->rings);
}

void mt_futex_wait_once(_Atomic uint32_t *word, uint32_t value, unsigned limit_ms)
{
    const long limit[] = { limit_ms / 1000, limit_ms % 1000 * 1000000L };
    syscall(SYS_futex, word, FUTEX_WAIT, value, limit);
}

void mt_doorbell_wait(uint32_t rings, unsigned limit_ms)
{
    mt_futex_wait_once(&doorbell->rings, rings, limit_ms);
}

bool mt_doorbell_take_signal(int signal_number)
{
    if (!received[signal_number])
        return false;
    received[signal_number] = false;
    return true;
}

void mt_futex_wake_all(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}
