/* Usage: busy MODE. Says "ready" and works until SIGTERM, leaking nothing.
 *
 *   resize     threads whose only pointers to their blocks are in arrays that they keep resizing
 *   signals    a thread that counts queued signals, and reports how many it got
 *   coroutine  a thread that waits on another stack, with a pointer on its own
 *   headless   the same pointer, in a process whose first thread has ended
 *   million    a list of a million blocks
 *   holes      a heap with most of its blocks freed, a mapping, and a deep stack */
#include "tests/programs/program.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

enum { MIB = 1 << 20 };

static void *volatile held;
static atomic_bool stopping;
static atomic_long signals_sent;
static atomic_long signals_got;

static void say_ready(void)
{
    require(write(STDOUT_FILENO, "ready\n", 6) == 6);
}

static void *resize_forever(void *unused)
{
    enum { CHILDREN = 2000 };
    void **array = malloc(CHILDREN * sizeof *array);
    for (int i = 0; i < CHILDREN; i++)
        array[i] = malloc(24);
    for (size_t round = 0;; round++) {
        /* The neighbour makes it move. */
        void *neighbour = keep(malloc(20000));
        void **moved = realloc(array, CHILDREN * sizeof *array + round % 4 * 70000);
        require(moved != NULL);
        array = moved;
        free(neighbour);
    }
    return unused;
}

static void count_signal(int number)
{
    (void)number;
    signals_got++;
}

static void *send_signals(void *unused)
{
    while (!stopping)
        signals_sent += sigqueue(getpid(), SIGRTMIN + 1, (union sigval){ 0 }) == 0;
    return unused;
}

static void wait_forever(void)
{
    say_ready();
    for (;;)
        pause();
}

static void *hold_and_wait(void *switches)
{
    void *volatile block = malloc(333);
#ifdef __GLIBC__
    static ucontext_t coroutine;
    if (switches && getcontext(&coroutine) == 0) {
        coroutine.uc_stack = (stack_t){ .ss_sp = malloc(64 << 10), .ss_size = 64 << 10 };
        makecontext(&coroutine, wait_forever, 0);
        setcontext(&coroutine);
    }
#endif
    wait_forever();
    return block ? switches : NULL;
}

static void make_list(long count, size_t bytes)
{
    for (; count > 0; count--) {
        void **node = memset(malloc(bytes), 1, bytes);
        *node = held;
        held = node;
    }
}

/* Of 8 MiB, one block in 16 stays. */
OWN_FRAME static void make_holes(void)
{
    make_list(8 * MIB / 1024, 1000);
    for (void **node = held; node; node = *node) {
        for (int i = 0; i < 15 && *node; i++) {
            void **next = *node;
            *node = *next;
            free(next);
        }
    }
    char *mapping = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    keep(memset(mapping, 1, 3 * MIB));
    char stack[MIB];
    keep(memset(stack, 1, sizeof stack));
}

static pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, function, argument) == 0);
    return thread;
}

static void report_signals(pthread_t sender)
{
    stopping = 1;
    pthread_join(sender, NULL);
    for (int i = 0; i < 5000 && signals_got < signals_sent; i++)
        usleep(1000);
    printf("%s\n", signals_sent && signals_got == signals_sent ? "all came" : "some were lost");
}

int main(int argc, char **argv)
{
    require(argc == 2);
    const char *mode = argv[1];
    if (strcmp(mode, "headless") == 0) {
        start(hold_and_wait, NULL);
        pthread_exit(NULL);
    }
    static sigset_t signals;
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGRTMIN + 1, count_signal);

    for (int i = 0; i < 3 && strcmp(mode, "resize") == 0; i++)
        start(resize_forever, NULL);
    pthread_t sender = strcmp(mode, "signals") == 0 ? start(send_signals, NULL) : pthread_self();
    if (strcmp(mode, "million") == 0)
        make_list(1000000, 32);
    if (strcmp(mode, "holes") == 0)
        make_holes();
    if (strcmp(mode, "coroutine") == 0)
        start(hold_and_wait, argv);
    else
        say_ready();

    for (int number = 0; number != SIGTERM;)
        sigwait(&signals, &number);
    if (!pthread_equal(sender, pthread_self()))
        report_signals(sender);
    return 0;
}
