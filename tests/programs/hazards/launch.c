/* Usage: launch CIRCUMSTANCE PROGRAM ARGUMENT...
 * Sets up what a program and its collector inherit, and runs it with LD_PRELOAD=$NEXT_PRELOAD. */
#include "tests/programs/hazards/filter.h"

#include <sched.h>
#include <sys/mount.h>

enum { ADVICE_WIPE_ON_FORK = 18 };

static void run(char **command)
{
    const char *preload = getenv("NEXT_PRELOAD");
    EXPECT(!preload || setenv("LD_PRELOAD", preload, 1) == 0);
    EXPECT(execv(command[0], command) == 0);
}

CASE(one_cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    EXPECT(sched_setaffinity(0, sizeof set, &set) == 0);
    run(arguments);
}

CASE(subreaper)
{
    EXPECT(prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0);
    run(arguments);
}

CASE(pid_1)
{
    EXPECT(unshare(CLONE_NEWPID | CLONE_NEWNS) == 0);
    pid_t child = fork();
    if (child == 0) {
        EXPECT(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
        EXPECT(mount("proc", "/proc", "proc", 0, NULL) == 0);
        run(arguments);
    }
    await_success(child);
}

CASE(no_streams)
{
    for (int fd = 0; fd < 3; fd++)
        close(fd);
    run(arguments);
}

CASE(odd_signals)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGTERM);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGIO, SIG_IGN);
    run(arguments);
}

/* The program sees ./small as a file system of 64 KiB. */
CASE(small_disk)
{
    EXPECT(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    EXPECT(mount("small", "small", "tmpfs", 0, "size=64k") == 0);
    run(arguments);
}

/* Like Linux 3.2, as far as memtrace can tell. */
CASE(old_kernel)
{
    struct sock_filter code[] = {
        LOAD(nr),
        UNLESS_EQUAL_SKIP(SYS_memfd_create, 1),
        ANSWER(SECCOMP_RET_ERRNO | ENOSYS),
        UNLESS_EQUAL_SKIP(SYS_close_range, 1),
        ANSWER(SECCOMP_RET_ERRNO | ENOSYS),
        UNLESS_EQUAL_SKIP(SYS_getrandom, 1),
        ANSWER(SECCOMP_RET_ERRNO | ENOSYS),
        UNLESS_EQUAL_SKIP(SYS_madvise, 3),
        LOAD(args[2]), /* Its low half: whatever has seccomp here is little-endian. */
        UNLESS_EQUAL_SKIP(ADVICE_WIPE_ON_FORK, 1),
        ANSWER(SECCOMP_RET_ERRNO | EINVAL),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    install_filter(code, COUNT(code));
    EXPECT(syscall(SYS_memfd_create, "", 0) == -1 && errno == ENOSYS);
    EXPECT(madvise(map_pages(1), 1, ADVICE_WIPE_ON_FORK) == -1 && errno == EINVAL);
    run(arguments);
}

/* The same, with no room in the first place that shared memory would go. */
CASE(old_kernel_full_shm)
{
    EXPECT(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    EXPECT(mount("small", "/dev/shm", "tmpfs", 0, "size=64k") == 0);
    old_kernel(arguments);
}

MAIN({ "one-cpu", one_cpu }, { "subreaper", subreaper }, { "pid-1", pid_1 },
     { "no-streams", no_streams }, { "odd-signals", odd_signals }, { "small-disk", small_disk },
     { "old-kernel", old_kernel }, { "old-kernel-full-shm", old_kernel_full_shm })
