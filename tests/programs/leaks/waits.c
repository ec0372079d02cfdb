/* Usage: waits timeouts|stuck|signals
 *
 * timeouts: waits in each kind of call that the kernel does not restart after a stop, and prints
 *           its name, its outcome and how many milliseconds late it was.
 * stuck:    the same, while a thread that cannot be stopped makes any pause last.
 * signals:  waits again and again for a timer's signal, which must end the wait with EINTR. */
#include "tests/programs/program.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { SECONDS = 2 };

static const struct timespec timeout = { .tv_sec = SECONDS };
static int semaphores;
static sigset_t awaited;
static volatile sig_atomic_t is_signalled;

static long long now_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000LL + time.tv_nsec / 1000;
}

static int in_epoll_wait(void)
{
    return epoll_wait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, SECONDS * 1000);
}

static int in_epoll_pwait(void)
{
    return epoll_pwait(epoll_create1(0), &(struct epoll_event){ 0 }, 1, SECONDS * 1000, &awaited);
}

static int in_epoll_pwait2(void)
{
#ifdef SYS_epoll_pwait2
    const int64_t time[2] = { SECONDS, 0 };
    long result = syscall(SYS_epoll_pwait2, (long)epoll_create1(0), &(struct epoll_event){ 0 }, 1L,
                          time, NULL, 0L);
    if (result == 0 || errno != ENOSYS)
        return (int)result;
#endif
    return in_epoll_pwait();
}

static int in_sigtimedwait(void)
{
    return sigtimedwait(&awaited, NULL, &timeout);
}

static int in_semtimedop(void)
{
    return semtimedop(semaphores, &(struct sembuf){ .sem_num = 1, .sem_op = -1 }, 1, &timeout);
}

static int in_semop(void)
{
    return semop(semaphores, &(struct sembuf){ .sem_op = -1 }, 1);
}

static int make_socket(int option)
{
    int ends[2];
    const struct timeval time = { .tv_sec = SECONDS };
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
            setsockopt(ends[0], SOL_SOCKET, option, &time, sizeof time) == 0);
    return ends[0];
}

static int in_recv(void)
{
    return (int)recv(make_socket(SO_RCVTIMEO), &(char){ 0 }, 1, 0);
}

static int in_read(void)
{
    return (int)read(make_socket(SO_RCVTIMEO), &(char){ 0 }, 1);
}

static int in_send(void)
{
    int fd = make_socket(SO_SNDTIMEO);
    while (send(fd, "x", 1, MSG_DONTWAIT) == 1)
        continue;
    return (int)send(fd, "x", 1, 0);
}

typedef struct {
    const char *name;
    int (*wait)(void);
} Call;

/* The last has no timeout, and is released when the others have ended. */
static Call calls[] = {
    { "epoll_wait", in_epoll_wait },
    { "epoll_pwait", in_epoll_pwait },
    { "epoll_pwait2", in_epoll_pwait2 },
    { "sigtimedwait", in_sigtimedwait },
    { "semtimedop", in_semtimedop },
    { "recv", in_recv },
    { "read", in_read },
    { "send", in_send },
    { "semop", in_semop },
};
enum { CALLS = sizeof calls / sizeof *calls };

static long count_sleeps(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* It repeats the call until one has been stopped, which counts as a second sleep. */
static void *run_call(void *argument)
{
    const Call *call = argument;
    long long late_ms;
    long sleeps;
    int error;
    do {
        sleeps = count_sleeps();
        long long started_us = now_us();
        error = call->wait() ? errno : 0;
        late_ms = (now_us() - started_us) / 1000 - SECONDS * 1000;
    } while (count_sleeps() - sleeps < 2 && call->wait != in_semop);
    printf("%s %s %lld\n", call->name,
           !error            ? "0"
           : error == EAGAIN ? "EAGAIN"
           : error == EINTR  ? "EINTR"
                             : "other",
           late_ms);
    return NULL;
}

static void say_ready(void)
{
    require(write(STDOUT_FILENO, "ready\n", 6) == 6);
}

static void wait_for_timeouts(int is_stuck)
{
    pthread_t threads[CALLS];
    require((semaphores = semget(IPC_PRIVATE, 2, 0600)) >= 0);
    for (int i = 0; i < CALLS; i++)
        require(pthread_create(&threads[i], NULL, run_call, &calls[i]) == 0);
    if (!is_stuck) {
        say_ready();
    } else if (vfork() == 0) {
        say_ready();
        sigwaitinfo(&awaited, NULL);
        syscall(SYS_exit, 0L);
    }
    for (int i = 0; i < CALLS; i++) {
        if (i == CALLS - 1)
            semop(semaphores, &(struct sembuf){ .sem_op = 1 }, 1);
        pthread_join(threads[i], NULL);
    }
    semctl(semaphores, 0, IPC_RMID);
}

static void on_alarm(int number)
{
    is_signalled = number;
}

static void wait_for_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART }, NULL);
    int fd = epoll_create1(0);
    for (long long end_us = now_us() + SECONDS * 1000000LL; now_us() < end_us;) {
        is_signalled = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 2000 }, NULL);
        int result = epoll_pwait(fd, &(struct epoll_event){ 0 }, 1, 30000, &none);
        require(result == -1 && errno == EINTR && is_signalled);
    }
}

int main(int argc, char **argv)
{
    require(argc == 2);
    sigaddset(&awaited, SIGALRM);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    if (strcmp(argv[1], "signals") == 0)
        wait_for_signals();
    else
        wait_for_timeouts(strcmp(argv[1], "stuck") == 0);
    return 0;
}
