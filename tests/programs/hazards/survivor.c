/* A daemon that outlives its collector. It holds old blocks, says "ready", and at each SIGUSR1
 * frees one of them, hangs a new block on another, leaks 1,000 bytes and says "served N". SIGUSR2
 * forks a child that leaks, and SIGTERM ends it. Its argument may be "busy", for threads that
 * allocate all the time, or "locked", for a filter that kills it if it opens a socket. */
#include "tests/programs/hazards/filter.h"

enum { OLD_BLOCKS = 16, THREADS = 3 };

LEAKER(on_request, 1, 1000)
LEAKER(in_child, 1, 77)

static void **volatile old_blocks[OLD_BLOCKS];

OWN_FRAME static void hang_on(void **holder)
{
    *holder = malloc(300);
}

OWN_FRAME static void descend(unsigned depth)
{
    if (depth)
        descend(depth - 1);
    churn(1, 64);
}

static void *be_busy(void *unused)
{
    for (unsigned round = 0;; round++) {
        descend(round % 50);
        if (round % 8 == 0)
            usleep(1000);
    }
    return unused;
}

static void forbid_sockets(void)
{
    struct sock_filter code[] = {
        LOAD(nr),
        UNLESS_EQUAL_SKIP(SYS_socket, 1),
        ANSWER(SECCOMP_RET_KILL),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    install_filter(code, COUNT(code));
}

static void fork_and_leak(void)
{
    pid_t child = fork();
    if (child == 0) {
        in_child();
        _exit(0);
    }
    await_success(child);
}

int main(int argc, char **argv)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    setvbuf(stdout, NULL, _IONBF, 0);

    for (int i = 0; i < OLD_BLOCKS; i++)
        old_blocks[i] = calloc(1, 100);
    const char *mode = argc > 1 ? argv[1] : "";
    for (int i = 0; strcmp(mode, "busy") == 0 && i < THREADS; i++)
        start_thread(be_busy, NULL);
    if (strcmp(mode, "locked") == 0)
        forbid_sockets();

    puts("ready");
    for (int taken, served = 1;
         served < OLD_BLOCKS / 2 && sigwait(&signals, &taken) == 0 && taken != SIGTERM; served++) {
        if (taken == SIGUSR2) {
            fork_and_leak();
        } else {
            hang_on(old_blocks[OLD_BLOCKS - served]);
            free(old_blocks[served]);
            on_request();
        }
        printf("served %d\n", served);
    }
    return 0;
}
