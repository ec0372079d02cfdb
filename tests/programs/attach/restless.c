/* Usage: restless compute|sleep|wait|crowd
 *
 * Checks all that it does, until SIGTERM, and then prints "fine". A failed check names its line.
 *
 * compute: one thread that never sleeps, with all its registers in use, under a timer's signals.
 * sleep:   one thread in the calls that the kernel restarts by itself.
 * wait:    also in those that it does not.
 * crowd:   the same beside threads that allocate, start threads, fork and load $PLUGIN. */
#include "tests/programs/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) || is_ending ? (void)0 : fail(__LINE__))

/* There a call that begins just as its thread is stopped cannot always be restarted. */
#if defined(__arm__) || defined(__aarch64__)
enum { IS_ARM = 1 };
#else
enum { IS_ARM = 0 };
#endif

enum { WAIT_MS = 20, JIFFY_MS = 10, SLOTS = 64 };

static const struct timespec wait_time = { .tv_nsec = WAIT_MS * 1000000 };
static volatile sig_atomic_t is_ending, alarms;
static int quiet_pipe[2], alarm_pipe[2], timed_socket[2], poller;

static void fail(int line)
{
    printf("line %d failed with errno %d\n", line, errno);
    fflush(stdout);
    _Exit(1);
}

static long long now_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL + time.tv_nsec / 1000000;
}

static void on_term(int number)
{
    is_ending = number;
}

static void on_alarm(int number)
{
    alarms++;
    int saved_errno = errno;
    if (number == SIGUSR2)
        require(write(alarm_pipe[1], "", 1) == 1);
    errno = saved_errno;
}

static timer_t start_timer(int number, long period_ns, bool repeats)
{
    timer_t timer;
    struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number };
    const struct itimerspec time = { { .tv_nsec = repeats * period_ns }, { .tv_nsec = period_ns } };
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
            timer_settime(timer, 0, &time, NULL) == 0);
    return timer;
}

static bool in_nanosleep(void)
{
    return nanosleep(&wait_time, NULL) == 0;
}

static bool in_poll(void)
{
    return poll(&(struct pollfd){ .fd = quiet_pipe[0], .events = POLLIN }, 1, WAIT_MS) == 0;
}

static bool in_ppoll(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    sigaddset(&mask, SIGHUP);
    return ppoll(NULL, 0, &wait_time, &mask) == 0;
}

static bool in_select(void)
{
    return select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = WAIT_MS * 1000 }) == 0;
}

static bool in_futex(void)
{
    sem_t never;
    struct timespec end;
    sem_init(&never, 0, 0);
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + wait_time.tv_nsec) / 1000000000;
    end.tv_nsec = (end.tv_nsec + wait_time.tv_nsec) % 1000000000;
    return sem_timedwait(&never, &end) != 0 && errno == ETIMEDOUT;
}

static bool in_waitpid(void)
{
    pid_t child = fork();
    if (child == 0) {
        free(keep(malloc(100)));
        for (long long end_ms = now_ms() + WAIT_MS; now_ms() < end_ms;)
            nanosleep(&wait_time, NULL);
        _exit(5);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 5 << 8;
}

/* The timer repeats, since its first signal may come before the call. */
static bool in_failing_read(void)
{
    int before = alarms;
    timer_t timer = start_timer(SIGALRM, wait_time.tv_nsec, true);
    bool is_right = read(quiet_pipe[0], &(char){ 0 }, 1) < 0 && errno == EINTR && alarms != before;
    timer_delete(timer);
    return is_right;
}

static bool in_restarted_read(void)
{
    timer_t timer = start_timer(SIGUSR2, wait_time.tv_nsec, false);
    bool is_right = read(alarm_pipe[0], &(char){ 0 }, 1) == 1;
    timer_delete(timer);
    return is_right;
}

/* This one would never end if its only signal were handled before the call. */
static bool in_sigsuspend(void)
{
    sigset_t alarm, usual;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, &usual);
    int before = alarms;
    timer_t timer = start_timer(SIGALRM, wait_time.tv_nsec, false);
    bool is_right = sigsuspend(&usual) < 0 && alarms == before + 1;
    timer_delete(timer);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return is_right;
}

static bool in_epoll_wait(void)
{
    return epoll_wait(poller, &(struct epoll_event){ 0 }, 1, WAIT_MS) == 0;
}

static bool in_sigtimedwait(void)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGWINCH);
    return sigtimedwait(&awaited, NULL, &wait_time) < 0 && errno == EAGAIN;
}

static bool in_recv(void)
{
    return recv(timed_socket[0], &(char){ 0 }, 1, 0) < 0 && errno == EAGAIN;
}

static bool (*const waits[])(void) = {
    in_nanosleep,    in_poll,           in_ppoll,      in_select,     in_futex,        in_waitpid,
    in_failing_read, in_restarted_read, in_sigsuspend, in_epoll_wait, in_sigtimedwait, in_recv,
};
enum { ALL_WAITS = sizeof waits / sizeof *waits, RESTARTED_WAITS = ALL_WAITS - 3 };

static void check_mask(void)
{
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    CHECK(sigismember(&mask, SIGWINCH) && !sigismember(&mask, SIGHUP));
}

static void wait_in_turn(unsigned count)
{
    for (unsigned turn = 0; !is_ending; turn++) {
        long long started_ms = now_ms();
        bool is_right = waits[turn % count]();
        if (!is_right && errno == EINTR && IS_ARM && turn % count >= RESTARTED_WAITS)
            continue;
        if (!is_right && !is_ending) {
            printf("wait %u: ", turn % count);
            fail(__LINE__);
        }
        CHECK(now_ms() - started_ms >= WAIT_MS - JIFFY_MS - 1);
        check_mask();
        free(keep(malloc(turn % 500)));
    }
}

static OWN_FRAME uint64_t stir(uint32_t seed)
{
    uint32_t a = seed, b = 2, c = 3, d = 5, e = 7, f = 11, g = 13, h = 17;
    uint64_t product = 1;
    double x = 1, y = 2;
    for (uint32_t i = 0; i < 20000; i++) {
        a += h ^ i;
        b += a > c ? d : e;
        c ^= b >> 3;
        d += c * 5;
        e ^= d + f;
        f += e < g ? 1 : a;
        g ^= f << 1;
        h += g;
        product += (uint64_t)a * e;
        x = x * 0.5 + (a & 7);
        y = y * 0.25 + x;
    }
    return product + a + b + c + d + e + f + g + h + (uint64_t)(y * 1000);
}

static void compute(void)
{
    uint64_t expected = stir(1);
    start_timer(SIGALRM, 3000000, true);
    while (!is_ending) {
        CHECK(stir(1) == expected);
        free(keep(malloc(40)));
    }
    is_ending = 0;
    check_mask();
}

static void *allocate_for_a_while(void *seed)
{
    unsigned state = (unsigned)(uintptr_t)seed;
    uint8_t *blocks[SLOTS] = { 0 };
    size_t sizes[SLOTS] = { 0 };
    for (int i = 0; i < 400; i++) {
        unsigned slot = (unsigned)rand_r(&state) % SLOTS;
        size_t size = 1 + (size_t)rand_r(&state) % (i % 100 ? 300 : 200000);
        CHECK(!sizes[slot] || (blocks[slot][0] == slot && blocks[slot][sizes[slot] - 1] == slot));
        if (i % 3) {
            free(blocks[slot]);
            blocks[slot] = i % 2 ? malloc(size) : calloc(1, size);
        } else {
            blocks[slot] = realloc(blocks[slot], size);
        }
        blocks[slot][0] = blocks[slot][size - 1] = (uint8_t)slot;
        sizes[slot] = size;
    }
    for (unsigned slot = 0; slot < SLOTS; slot++)
        free(blocks[slot]);
    return NULL;
}

static void start_a_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, allocate_for_a_while, (void *)(uintptr_t)now_ms()) == 0 &&
          pthread_join(thread, NULL) == 0);
}

static void allocate(void)
{
    allocate_for_a_while((void *)(uintptr_t)now_ms());
}

static void load_a_library(void)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_LAZY);
    require(plugin != NULL);
    free(((void *(*)(size_t))dlsym(plugin, "plugin_allocate"))(10));
    CHECK(dlclose(plugin) == 0);
}

static void fork_a_child(void)
{
    CHECK(in_waitpid());
}

static void *repeat(void *work)
{
    while (!is_ending) {
        ((void (*)(void))work)();
        CHECK(usleep(500) == 0);
    }
    return NULL;
}

static void run_crowd(void)
{
    static void (*const works[])(void) = { allocate,       allocate,       allocate,
                                           start_a_thread, load_a_library, fork_a_child };
    enum { COUNT = sizeof works / sizeof *works };
    pthread_t threads[COUNT];
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    for (int i = 0; i < COUNT; i++)
        require(pthread_create(&threads[i], NULL, repeat, (void *)works[i]) == 0);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    wait_in_turn(ALL_WAITS);
    for (int i = 0; i < COUNT; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGWINCH);
    sigaddset(&blocked, SIGCHLD); /* For a thread that blocks it, it would interrupt another. */
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    sigaction(SIGTERM, &(struct sigaction){ .sa_handler = on_term }, NULL);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
    sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_alarm, .sa_flags = SA_RESTART }, NULL);
    const struct timeval timeout = { .tv_usec = WAIT_MS * 1000 };
    require(argc == 2 && pipe(quiet_pipe) == 0 && pipe(alarm_pipe) == 0 &&
            (poller = epoll_create1(0)) >= 0 &&
            socketpair(AF_UNIX, SOCK_STREAM, 0, timed_socket) == 0 &&
            setsockopt(timed_socket[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
            write(STDOUT_FILENO, "ready\n", 6) == 6);
    if (strcmp(argv[1], "compute") == 0)
        compute();
    else if (strcmp(argv[1], "crowd") == 0)
        run_crowd();
    else
        wait_in_turn(strcmp(argv[1], "sleep") == 0 ? RESTARTED_WAITS : ALL_WAITS);
    puts("fine");
    return 0;
}
