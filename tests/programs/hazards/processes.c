/* The ways in which a process begins and ends. */
#include "tests/programs/hazards/hazard.h"

#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

LEAKER(in_parent, 10, 100)
LEAKER(in_child, 3, 77)
LEAKER(after_exec, 1, 500)

OWN_FRAME static void before_fork(void **blocks)
{
    for (int i = 0; i < 3; i++)
        blocks[i] = malloc(1000);
}

CASE(become_daemon)
{
    void *blocks[3];
    before_fork(blocks);
    errno = EAGAIN; /* Which must not pass for the fork's. */
    EXPECT(daemon(0, 0) == 0);
    free(blocks[1]);
    in_child();
}

CASE(fail_to_become_daemon)
{
    enum { NOBODY = 65534 }; /* The limit does not bind root. */
    EXPECT(setrlimit(RLIMIT_NPROC, &(struct rlimit){ 0, 0 }) == 0);
    EXPECT(getuid() != 0 || setuid(NOBODY) == 0);
    EXPECT(daemon(1, 1) == -1 && errno == EAGAIN);
    in_parent();
    raise(SIGKILL);
}

static _Atomic bool is_over;

OWN_FRAME static void *work(void *unused)
{
    long blocks = 0;
    for (; !is_over; blocks += 50) {
        churn(50, 24);
        usleep(3000);
    }
    keep(unused);
    return (void *)blocks;
}

CASE(fork_storm)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(work, NULL);
    for (long left = number(arguments[0]); left > 0; left -= 4) {
        pid_t children[4];
        for (size_t i = 0; i < COUNT(children); i++) {
            KEEPING_ERRNO(children[i] = fork());
            if (children[i] == 0) {
                in_child();
                _exit(0);
            }
        }
        for (size_t i = 0; i < COUNT(children); i++)
            await_success(children[i]);
    }
    is_over = true;
    long blocks = 0;
    for (size_t i = 0; i < COUNT(threads); i++)
        blocks += (long)join_thread(threads[i]);
    report_figure("blocks", blocks);
}

static char *leaf_command[] = { "/proc/self/exe", "leaf", NULL };

CASE(leaf)
{
    after_exec();
}

static void *exec_from_vfork(void *unused)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        churn(1, 8); /* NOLINT(clang-analyzer-unix.Vfork): shells do it. */
        execv("/absent", leaf_command);
        execv(leaf_command[0], leaf_command);
        _exit(1);
    }
    await_success(child);
    return unused;
}

CASE(spawn_and_exec)
{
    in_parent();
    join_thread(start_thread(exec_from_vfork, NULL));
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(0);
    await_success(child);
    EXPECT(posix_spawn(&child, leaf_command[0], NULL, NULL, leaf_command, environ) == 0);
    await_success(child);
    EXPECT(execv("/absent", leaf_command) == -1 && errno == ENOENT);
    in_parent();
    execv(leaf_command[0], leaf_command);
}

CASE(run_shell)
{
#ifndef __GLIBC__
    unsetenv("LD_PRELOAD"); /* The shell has another libc. */
#endif
    in_parent();
    EXPECT(WEXITSTATUS(system("echo shell; exit 3")) == 3); /* NOLINT(cert-env33-c) */
    in_parent();
}

static int run_child(void *unused)
{
    in_child();
    return unused != NULL;
}

static long fork_by(const char *way)
{
    static char stack[64 << 10];
    const uint64_t clone3_arguments[8] = { [4] = SIGCHLD };
    if (strcmp(way, "fork") == 0)
        return fork();
    if (strcmp(way, "_Fork") == 0)
        return _Fork();
    if (strcmp(way, "clone") == 0)
        return clone(run_child, &stack[sizeof stack - 64], SIGCHLD, NULL);
    if (strcmp(way, "SYS_clone") == 0)
        return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (strcmp(way, "SYS_clone3") == 0)
        return syscall(SYS_clone3, clone3_arguments, sizeof clone3_arguments);

    /* libc's own function, which no hook sees, stands for inline assembly. */
    Dl_info libc;
    EXPECT(dladdr(dlsym(RTLD_NEXT, "qsort"), &libc));
    long (*unhooked)(long, ...) = dlsym(dlopen(libc.dli_fname, RTLD_NOW), "syscall");
    EXPECT(unhooked);
    return unhooked(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

CASE(fork_each_way)
{
    free(keep(malloc(1))); /* On an old kernel, glibc's first call changes errno. */
    in_parent();
    for (; *arguments; arguments++) {
        long child = fork_by(*arguments);
        if (child == 0)
            _exit(run_child(NULL));
        await_success((pid_t)child);
    }
    in_parent();
}

CASE(change_folder)
{
    EXPECT(chdir("/") == 0);
    in_parent();
    execv(leaf_command[0], leaf_command);
}

CASE(reap_all)
{
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            if (fork() == 0)
                execv(leaf_command[0], leaf_command);
            _exit(0);
        }
    }
    int reaped = 0;
    while (wait(NULL) > 0)
        reaped++;
    EXPECT(errno == ECHILD && reaped == 6);
}

static _Atomic long finished;
static _Atomic bool is_frozen;

static sigset_t alarm_only;

OWN_FRAME static void *allocate_forever(void *microseconds)
{
    keep(malloc(1));
    finished++;
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = (long)microseconds }, NULL);
    for (;; finished++)
        keep(malloc(1));
    return NULL;
}

static void freeze(int unused)
{
    for (is_frozen = unused;;)
        pause();
}

/* Needs bump.c. Many threads stop for good at some point of a hook, and then the process dies. */
CASE(die)
{
    signal(SIGALRM, freeze);
    sigaddset(&alarm_only, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm_only, NULL);
    for (int i = 0; i < 40; i++) {
        is_frozen = false;
        start_thread(allocate_forever, (void *)number(arguments[1]));
        while (!is_frozen)
            usleep(500);
    }
    report_figure("finished", finished);
    in_parent();
    if (strcmp(arguments[0], "_exit") == 0)
        _exit(3);
    if (strcmp(arguments[0], "segv") == 0)
        *(volatile int *)keep(NULL) = 0;
    raise(SIGKILL);
}

CASE(raise_signal)
{
    in_parent();
    raise(strcmp(arguments[0], "bus") == 0 ? SIGBUS : SIGUSR1);
}

MAIN({ "daemon", become_daemon }, { "failed-daemon", fail_to_become_daemon },
     { "fork-storm", fork_storm }, { "leaf", leaf }, { "spawn-and-exec", spawn_and_exec },
     { "shell", run_shell }, { "fork-each-way", fork_each_way }, { "change-folder", change_folder },
     { "reap-all", reap_all }, { "die", die }, { "raise", raise_signal })
