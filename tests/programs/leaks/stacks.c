/* Usage: stacks split|stuck
 *
 * Says "ready" and waits for SIGTERM, with ten blocks leaked. With "split", two threads hold blocks
 * in and above a locked page of their stacks. With "stuck", one waits in vfork for good. */
#include "tests/programs/leaks/scrub.h"
#include "tests/programs/program.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MAX_PAGE_BYTES = 16 << 10 };

static __thread void *volatile held_by_thread;
static sem_t thread_is_ready;
static sigset_t signals;

OWN_FRAME static void lose_blocks(void)
{
    LEAK(10, 40);
}

static void wait_for_end(void)
{
    int number;
    scrub();
    require(sem_wait(&thread_is_ready) == 0 && write(STDOUT_FILENO, "ready\n", 6) == 6 &&
            sigwait(&signals, &number) == 0);
}

static void sleep_forever(void)
{
    scrub();
    sem_post(&thread_is_ready);
    for (;;)
        pause();
}

OWN_FRAME static void hold_in_locked_page(void (*wait)(void))
{
    char buffer[3 * MAX_PAGE_BYTES] = "";
    char *middle = keep(&buffer[2 * MAX_PAGE_BYTES]);
    void *volatile *page = (void *)(middle - (uintptr_t)middle % MAX_PAGE_BYTES);
    require(mlock((void *)page, 1) == 0);
    *page = calloc(1, 72);
    wait();
    keep(buffer);
}

OWN_FRAME static void hold_in_outer_frame(void (*wait)(void))
{
    void *volatile block = calloc(1, 88);
    held_by_thread = calloc(1, 104);
    hold_in_locked_page(wait);
    keep(block);
}

static void *split(void *unused)
{
    hold_in_outer_frame(sleep_forever);
    return unused;
}

static void *stick(void *unused)
{
    /* NOLINTBEGIN(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork): the wait is the point. */
    if (vfork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sem_post(&thread_is_ready);
        pause();
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*.vfork,clang-analyzer-unix.Vfork) */
    return unused;
}

int main(int argc, char **argv)
{
    require(argc == 2 && sem_init(&thread_is_ready, 0, 0) == 0);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    lose_blocks();
    int splits = strcmp(argv[1], "split") == 0;
    pthread_t thread;
    require(pthread_create(&thread, NULL, splits ? split : stick, NULL) == 0);
    if (splits)
        hold_in_outer_frame(wait_for_end);
    else
        wait_for_end();
    return 0;
}
