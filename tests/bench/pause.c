/* Keeps a million blocks in a list, in shuffled order, and has them scanned for leaks: by
 * LeakSanitizer if that is linked in, else by `memtraced scan`, whose path is the argument. A
 * second thread watches the clock, and the longest time that it stood still is printed, in
 * milliseconds. */
#include "tests/programs/program.h"

#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BLOCKS = 1000000, BLOCK_BYTES = 32 };

int __lsan_do_recoverable_leak_check(void) __attribute__((weak));

static void *volatile list;
static atomic_bool is_over;
static double longest_ms;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* It allocates too, so that a full ring would count as a pause. */
static void *watch(void *unused)
{
    for (double before_ms = now_ms(); !is_over;) {
        usleep(200);
        free(keep(malloc(BLOCK_BYTES)));
        double after_ms = now_ms();
        if (after_ms - before_ms > longest_ms)
            longest_ms = after_ms - before_ms;
        before_ms = after_ms;
    }
    return unused;
}

static void make_list(void)
{
    void **blocks = malloc(BLOCKS * sizeof *blocks);
    for (long i = 0; i < BLOCKS; i++) {
        long other = random() % (i + 1);
        blocks[i] = calloc(1, BLOCK_BYTES);
        void *swapped = blocks[other];
        blocks[other] = blocks[i];
        blocks[i] = swapped;
    }
    for (long i = 0; i < BLOCKS; i++) {
        *(void **)blocks[i] = list;
        list = blocks[i];
    }
    free(blocks);
}

static void scan_with(char *memtraced)
{
    pid_t child;
    int status;
    unsetenv("LD_PRELOAD");
    require(posix_spawn(&child, memtraced, NULL, NULL, (char *[]){ memtraced, "scan", NULL },
                        environ) == 0 &&
            waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    make_list();
    pthread_t watcher;
    require(argc == 2 && pthread_create(&watcher, NULL, watch, NULL) == 0);
    usleep(100000);
    if (__lsan_do_recoverable_leak_check)
        require(__lsan_do_recoverable_leak_check() == 0);
    else
        scan_with(argv[1]);
    usleep(10000);
    is_over = 1;
    pthread_join(watcher, NULL);
    printf("%.0f\n", longest_ms);
    return 0;
}
