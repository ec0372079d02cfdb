/* ends HOW: loses blocks, and ends in that way. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../program.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *how;
static void *volatile setting;
static pthread_barrier_t barrier;

static OWN_FRAME void scrub(void)
{
    char dead_frames[8192] = { 0 };
    keep(dead_frames);
}

/* The last block is freed, so that no register is left with a pointer to a lost one. */
#define LOSER(name, bytes)           \
    static OWN_FRAME void name(void) \
    {                                \
        LEAK(10, bytes)              \
        free(keep(malloc(2000)));    \
        scrub();                     \
    }

LOSER(lose_early, 40)
LOSER(lose_late, 104)

static int is(const char *word)
{
    return strcmp(how, word) == 0;
}

static void leave(int number)
{
    (void)number;
    _exit(0);
}

static void *hold(void *unused)
{
    void *block = keep(malloc(72));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    free(block);
    return unused;
}

static void await(pid_t child)
{
    int status;
    require(waitpid(child, &status, 0) == child);
    require(is("killed-workers") || status == 0);
}

static void run_workers(int count)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    require(pthread_create(&thread, NULL, hold, NULL) == 0);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < count; i++) {
        pid_t child = fork();
        if (!child) {
            lose_late();
            if (is("killed-workers"))
                raise(SIGKILL);
            _exit(0);
        }
        await(child);
    }
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

static void start_children(char **arguments)
{
    pid_t child = fork();
    if (!child)
        _exit(execv(arguments[0], arguments));
    await(child);
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested. */
    if (!(child = vfork()))
        _exit(execl(arguments[0], arguments[0], arguments[1], arguments[2], arguments[3], NULL));
    await(child);
    require(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    await(child);
}

static void replace(char **arguments)
{
    char *self = arguments[0];
    if (is("execve"))
        execve(self, arguments, environ);
    else if (is("execv"))
        execv(self, arguments);
    else if (is("execvp"))
        execvp(self, arguments);
    else if (is("execvpe"))
        execvpe(self, arguments, environ);
    else if (is("fexecve"))
        fexecve(open(self, O_RDONLY), arguments, environ);
    else if (is("execl"))
        execl(self, self, "done", "", "x", NULL);
    else if (is("execlp"))
        execlp(self, self, "done", "", "x", NULL);
    else if (is("execle"))
        execle(self, self, "done", "", "x", NULL, environ);
    else if (is("syscall"))
        syscall(SYS_execve, self, arguments, environ);
}

/* The signal's frame then lies over what the allocator left on the stack. */
static OWN_FRAME void lose_and_raise(void)
{
    signal(SIGTERM, leave);
    for (int i = 0; i < 10; i++)
        setting = calloc(1, 104);
    setting = NULL;
    /* The frame of musl's raise() would lie there instead, with a set that it hardly writes to. */
    kill(getpid(), SIGTERM);
}

static void *map_and_unmap(void *unused)
{
    enum { BYTES = 8 << 20 };
    for (;; usleep(20)) {
        void *pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        usleep(100);
        munmap(pages, BYTES);
    }
    return unused;
}

static void hide_with_a_thread(void)
{
    pthread_t thread;
    require(prctl(PR_SET_DUMPABLE, 0) == 0);
    require(pthread_create(&thread, NULL, map_and_unmap, NULL) == 0);
    usleep(20000);
}

static void allocate_until_signal(void)
{
    signal(SIGALRM, leave);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
    for (;;)
        free(keep(malloc(24)));
}

int main(int argc, char **argv)
{
    how = argv[1];
    if (is("done"))
        return !(argc == 4 && !*argv[2] && *argv[3] == 'x');
    char *arguments[] = { argv[0], "done", "", "x", NULL };
    lose_early();
    if (is("daemon")) {
        setting = malloc(56);
        require(daemon(1, 1) == 0);
        lose_late();
        usleep(100000);
        _exit(0);
    } else if (is("workers") || is("killed-workers")) {
        run_workers(atoi(argv[2]));
    } else if (is("handler")) {
        allocate_until_signal();
    } else if (is("raise")) {
        lose_and_raise();
    } else if (is("hidden-threads")) {
        hide_with_a_thread();
    } else if (is("failed-exec")) {
        require(execl("/absent/program", "program", NULL) == -1 && errno == ENOENT);
        lose_late();
    } else if (is("children")) {
        start_children(arguments);
    } else if (is("term") || is("kill")) {
        raise(is("term") ? SIGTERM : SIGKILL);
    } else if (!is("wait")) {
        replace(arguments);
        return 1;
    }
    if (is("wait") || argc > 3) {
        require(write(STDOUT_FILENO, "ready\n", 6) == 6);
        pause();
    }
    return 0;
}
