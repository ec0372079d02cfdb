/* burn MODE [MILLISECONDS]: spends CPU time, page faults and system calls in known places. */
#include "tests/programs/program.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGES = 4096 };

static long budget_ms = 200;
static char text[] = "a string for libc to measure";
static char *program;

static long cpu_us(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (long)time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

OWN_FRAME static unsigned leaf(unsigned value)
{
    return value * 1664525 + 1013904223;
}

/* Its calls are so short that many samples land in a prologue, an epilogue or a PLT stub. */
OWN_FRAME static void work(unsigned rounds)
{
    unsigned value = rounds;
    while (rounds--)
        value = leaf(value) + (unsigned)strlen(keep(text));
    keep((void *)(size_t)value);
}

#define CALLER(name, callee)                    \
    OWN_FRAME static void name(unsigned amount) \
    {                                           \
        callee;                                 \
        keep(NULL);                             \
    }

static void work_until(long end_us)
{
    while (cpu_us() < end_us)
        work(5000);
}

static void work_for(unsigned ms)
{
    work_until(cpu_us() + (long)ms * 1000);
}

CALLER(three_quarters, work_until(amount))
CALLER(one_quarter, work_until(amount))
CALLER(in_early_thread, work_for(amount))
CALLER(in_late_thread, work_for(amount))
CALLER(in_forked_child, work_for(amount))

/* By the clock, since the same work can be faster under one caller. The rounds differ in length,
 * so that they don't keep step with the timer. */
static void split(void)
{
    unsigned random = 1;
    unsigned due_us = (unsigned)cpu_us();
    for (long end_us = due_us + budget_ms * 1000; (long)due_us < end_us;) {
        random = leaf(random);
        unsigned quarter_us = 2000 + (random >> 21);
        three_quarters(due_us += 3 * quarter_us);
        one_quarter(due_us += quarter_us);
    }
}

static void await_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    puts("waiting");
    fflush(stdout);
    sigwait(&signals, &(int){ 0 });
}

static void *early_thread(void *gate)
{
    prctl(PR_SET_NAME, "early");
    pthread_barrier_wait(gate);
    pthread_barrier_wait(gate);
    in_early_thread((unsigned)budget_ms);
    return NULL;
}

static void *late_thread(void *unused)
{
    prctl(PR_SET_NAME, "late");
    in_late_thread((unsigned)budget_ms / 2);
    free(keep(malloc(1)));
    in_late_thread((unsigned)budget_ms / 2);
    return unused;
}

/* One thread starts before the signal. Another, a fork and an exec come after it. */
static void family(void)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGTERM);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pthread_t threads[2];
    pthread_barrier_t gate;
    pthread_barrier_init(&gate, NULL, 2);
    pthread_create(&threads[0], NULL, early_thread, &gate);
    pthread_barrier_wait(&gate);
    await_signal();
    pthread_barrier_wait(&gate);
    pthread_create(&threads[1], NULL, late_thread, NULL);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    if (fork() == 0) {
        in_forked_child((unsigned)budget_ms);
        execl(program, program, "split", NULL);
        _exit(99);
    }
    wait(NULL);
}

OWN_FRAME static void touch(unsigned pages)
{
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)(size_t)memory, pages * page_bytes, MADV_NOHUGEPAGE);
    for (unsigned page = 0; page < pages; page++)
        memory[page * page_bytes] = 1;
}

CALLER(grow, touch(amount))
CALLER(allocate, while (amount--) free(keep(malloc(24))))

static void faults(void)
{
    grow(PAGES);
}

static void churn(void)
{
    for (long end_us = cpu_us() + budget_ms * 1000; cpu_us() < end_us;)
        allocate(10000);
}

static void calls(void)
{
    static char buffer[5000];
    for (int i = 0; i < 300; i++) {
        int fd = open(i % 3 ? "/dev/zero" : "/dev/../dev/zero", O_RDONLY);
        require(read(fd, buffer, i % 3 ? 40 : sizeof buffer) > 0);
        close(fd);
        syscall(SYS_sched_yield);
    }
    printf("%d\n", (int)SYS_sched_yield);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
OWN_FRAME static void descend(unsigned depth)
{
    char frame[1024];
    keep(frame);
    if (depth)
        descend(depth - 1);
    else
        work_for((unsigned)budget_ms);
    keep(frame);
}

static void deep(void)
{
    descend(40);
}

/* Each signal starts another split. */
static void serve(void)
{
    for (;;) {
        await_signal();
        split();
        puts("served");
    }
}

static void forks(void)
{
    for (int i = 0; i < 100; i++) {
        if (fork() == 0) {
            in_forked_child(3);
            _exit(0);
        }
        wait(NULL);
    }
    puts("served");
    await_signal();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = { { "split", split }, { "family", family }, { "faults", faults },
                  { "churn", churn }, { "calls", calls },   { "deep", deep },
                  { "serve", serve }, { "forks", forks } };
    program = argv[0];
    if (argc > 2)
        budget_ms = strtol(argv[2], NULL, 10);
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    return 2;
}
