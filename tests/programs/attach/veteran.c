/* Usage: veteran STEP...
 *
 * A daemon that is started untraced. Before each step it prints "waiting" and a count, and waits
 * for SIGUSR1, unless the step starts with +. After the last it waits once more and returns 7. */
#include "tests/programs/hazards/filter.h"
#include "tests/programs/leaks/scrub.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OLD_VERSION
__asm__(".symver pthread_create, pthread_create@" OLD_VERSION);
#endif

enum { PEERS = 1000, PEER_BYTES = 56, LOST_BLOCKS = 10, LOST_BYTES = 200 };

typedef struct Peer {
    struct Peer *next;
} Peer;

Peer *peers;
void *kept[8];
static int wake_main[2], wake_worker[2], worker_done[2];
static struct {
    void *(*allocate)(size_t);
    void (*release)(void *);
} * saved;

static OWN_FRAME void add_peers(void)
{
    for (int i = 0; i < PEERS; i++) {
        Peer *peer = calloc(1, PEER_BYTES);
        peer->next = peers;
        peers = peer;
    }
}

static void release_peers(void (*release)(void *))
{
    for (Peer *next; peers; peers = next) {
        next = peers->next;
        release(peers);
    }
}

static void drop_peers(void)
{
    release_peers(free);
}

/* No relocation leads to these copies of the addresses. */
static void save_addresses(void)
{
    saved = malloc(sizeof *saved);
    saved->allocate = malloc;
    saved->release = free;
}

static void add_by_saved(void)
{
    kept[7] = saved->allocate(1 << 20);
}

static void drop_by_saved(void)
{
    release_peers(saved->release);
}

static OWN_FRAME void lose_blocks(void)
{
    LEAK(LOST_BLOCKS, LOST_BYTES);
}

static OWN_FRAME void *in_old_thread(void *unused)
{
    for (char byte; read(wake_worker[0], &byte, 1) == 1;) {
        kept[0] = malloc(1001);
        require(write(worker_done[1], &byte, 1) == 1);
    }
    return unused;
}

static void start_worker(void)
{
    pthread_t thread;
    require(pipe(wake_worker) == 0 && pipe(worker_done) == 0 &&
            pthread_create(&thread, NULL, in_old_thread, NULL) == 0);
}

static void use_worker(void)
{
    require(write(wake_worker[1], "", 1) == 1 && read(worker_done[0], &(char){ 0 }, 1) == 1);
}

static OWN_FRAME void *in_new_thread(void *slot)
{
    *(void **)slot = malloc(1002);
    return NULL;
}

/* Each gets the stack of the one before, and with it the thread pointer. */
static void use_new_threads(void)
{
    for (int i = 1; i <= 3; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, in_new_thread, &kept[i]) == 0 &&
                pthread_join(thread, NULL) == 0);
    }
}

static OWN_FRAME void in_child(void)
{
    kept[4] = malloc(1003);
}

static void see_child_through(pid_t child)
{
    if (child == 0) {
        in_child();
        exit(3);
    }
    int status;
    require(waitpid(child, &status, 0) == child && status == 3 << 8);
}

static void use_child(void)
{
    see_child_through(fork());
}

static void use_child_on_terminal(void)
{
    see_child_through(forkpty(&(int){ 0 }, NULL, NULL, NULL));
}

/* The child takes the remaining steps, at signals of its own. */
static void become_child(void)
{
    pid_t child = fork();
    if (child == 0) {
        printf("child %d\n", (int)getpid());
        return;
    }
    int status;
    while (waitpid(child, &status, 0) != child)
        continue;
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

/* The one in between exits. */
static void leave_grandchild(void)
{
    pid_t child = fork();
    if (child == 0 && fork() == 0) {
        in_child();
        printf("grandchild %d\n", (int)getpid());
        for (;;)
            pause();
    }
    if (child == 0)
        _exit(0);
    require(waitpid(child, NULL, 0) == child);
}

static void use_plugin(void)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_LAZY);
    require(plugin != NULL);
    kept[5] = ((void *(*)(size_t))dlsym(plugin, "plugin_allocate"))(1004);
}

static OWN_FRAME void use_libc(void)
{
    require(asprintf((char **)&kept[6], "%1004d", 0) > 0);
}

static void confine(void)
{
    require(mkdir("empty", 0755) == 0 && chroot("empty") == 0 && chdir("/") == 0 &&
            setgid(65534) == 0 && setuid(65534) == 0);
}

static void change_user(void)
{
    require(setgid(65534) == 0 && setuid(65534) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0);
}

static void leave_network(void)
{
    require(unshare(CLONE_NEWNET) == 0);
}

static void forbid(unsigned number, unsigned action)
{
    struct sock_filter code[] = { LOAD(nr), UNLESS_EQUAL_SKIP(number, 1), ANSWER(action),
                                  ANSWER(SECCOMP_RET_ALLOW) };
    install_filter(code, sizeof code / sizeof *code);
}

static void forbid_reboot(void)
{
    forbid(SYS_reboot, SECCOMP_RET_KILL);
}

static void forbid_restart(void)
{
    forbid(SYS_restart_syscall, SECCOMP_RET_KILL);
}

static void fail_restart(void)
{
    forbid(SYS_restart_syscall, SECCOMP_RET_ERRNO | EPERM);
}

static void forbid_tgkill(void)
{
    forbid(SYS_tgkill, SECCOMP_RET_TRAP);
}

static void use_up_descriptors(void)
{
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 32, 32 }) == 0);
    while (dup(STDIN_FILENO) >= 0)
        continue;
}

static int hash_file(struct dl_phdr_info *info, size_t size, void *sum)
{
    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        bool is_fixed = segment->p_type == PT_LOAD && !(segment->p_flags & PF_W);
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        /* musl's allocator uses the rest of a page, but only of one that is written. */
        end = is_fixed ? (end + 4095) & -(uintptr_t)4096 : end;
        for (; (is_fixed || segment->p_type == PT_GNU_RELRO) && start + sizeof(long) <= end;
             start += sizeof(long))
            *(unsigned long *)sum = *(unsigned long *)sum * 31 + *(const unsigned long *)start;
    }
    return 0;
}

/* All that the program never changes by itself. */
static void print_state(void)
{
    unsigned long sum = 0;
    dl_iterate_phdr(hash_file, &sum);
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    int blocked = 0, open_count = 0;
    for (int i = 1; i < 64; i++) {
        blocked += sigismember(&mask, i) == 1;
        open_count += fcntl(i, F_GETFD) >= 0;
    }
    printf("state %lx %p %d %d\n", sum, dlsym(RTLD_DEFAULT, "malloc"), blocked, open_count);
}

static void nap(void)
{
    printf("restart_syscall is %d\n", SYS_restart_syscall);
    nanosleep(&(struct timespec){ .tv_sec = 1000 }, NULL);
    require(errno == EINTR);
}

static void do_nothing(void)
{
}

static const struct {
    const char *name;
    void (*take)(void);
} steps[] = {
    { "add", add_peers },
    { "drop", drop_peers },
    { "save", save_addresses },
    { "add-by-saved", add_by_saved },
    { "drop-by-saved", drop_by_saved },
    { "lose", lose_blocks },
    { "start-worker", start_worker },
    { "worker", use_worker },
    { "threads", use_new_threads },
    { "child", use_child },
    { "child-on-terminal", use_child_on_terminal },
    { "become-child", become_child },
    { "plugin", use_plugin },
    { "libc", use_libc },
    { "confine", confine },
    { "fail-restart", fail_restart },
    { "grandchild", leave_grandchild },
    { "change-user", change_user },
    { "leave-network", leave_network },
    { "no-reboot", forbid_reboot },
    { "no-restart", forbid_restart },
    { "no-tgkill", forbid_tgkill },
    { "no-descriptors", use_up_descriptors },
    { "state", print_state },
    { "nap", nap },
    { "nothing", do_nothing },
};

static void on_signal(int number)
{
    (void)number;
    require(write(wake_main[1], "", 1) == 1);
}

static void await_signal(void)
{
    while (poll(&(struct pollfd){ .fd = wake_main[0], .events = POLLIN }, 1, 1000000) != 1)
        require(errno == EINTR);
    require(read(wake_main[0], &(char){ 0 }, 1) == 1);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    require(pipe(wake_main) == 0);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
              NULL);
    for (int i = 1, count = 0;; i++) {
        bool follows = i < argc && *argv[i] == '+';
        if (!follows) {
            printf("waiting %d\n", count++);
            await_signal();
        }
        if (i == argc)
            return 7;
        size_t step = 0;
        while (strcmp(steps[step].name, &argv[i][follows]) != 0)
            require(++step < sizeof steps / sizeof *steps);
        steps[step].take();
        scrub();
    }
}
