/* Programs that lock themselves in. */
#include "tests/programs/hazards/filter.h"

#include <malloc.h>
#include <sys/stat.h>

enum { FILES = 16, NOBODY = 65534 };

LEAKER(leak, 10, 100)
LEAKER(in_thread, 1, 200)
LEAKER(in_child, 3, 77)

static PluginFunction *plugin;

static void load_plugin(const char *path)
{
    void *library;
    plugin = load_function(path, "plugin_allocate", &library);
}

static void *run_thread(void *unused)
{
    in_thread();
    return unused;
}

static void fork_and_leak(void (*check)(void))
{
    pid_t child = fork();
    if (child == 0) {
        in_child();
        if (check)
            check();
        _exit(0);
    }
    await_success(child);
}

OWN_FRAME static void do_everything(void (*check)(void))
{
    join_thread(start_thread(run_thread, NULL));
    fork_and_leak(check);
    plugin(40);
    leak();
}

static void check_files(void)
{
    for (int fd = 0; fd < FILES; fd++) {
        char text[16] = "";
        EXPECT(lseek(fd, 0, SEEK_CUR) == 2);
        EXPECT(pread(fd, text, sizeof text - 1, 0) == 6 && strcmp(text, "intact") == 0);
    }
    for (int fd = FILES; fd < 1024; fd++)
        EXPECT(fcntl(fd, F_GETFD) == -1);
}

CASE(reuse_descriptors)
{
    load_plugin(arguments[0]);
    churn(1, 8);
    for (int fd = 3; fd < 1024; fd++)
        EXPECT(fcntl(fd, F_GETFD) == -1);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    for (int fd = 0; fd < FILES; fd++) {
        char name[16];
        snprintf(name, sizeof name, "file-%d", fd);
        EXPECT(open(name, O_RDWR | O_CREAT | O_TRUNC, 0644) == fd);
        EXPECT(write(fd, "intact", 6) == 6 && lseek(fd, 2, SEEK_SET) == 2);
    }
    do_everything(check_files);
    check_files();
}

CASE(streams_were_closed)
{
    for (int fd = 0; fd < 3; fd++)
        EXPECT(fcntl(fd, F_GETFD) == -1);
    reuse_descriptors(arguments);
}

CASE(jail)
{
    load_plugin(arguments[0]);
    mkdir("empty", 0755);
    EXPECT(chroot("empty") == 0 && chdir("/") == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    do_everything(NULL);
}

/* Any other call kills the process. */
static void allow_only(char **numbers)
{
    struct sock_filter code[128] = { LOAD(nr) };
    size_t length = 1;
    for (; *numbers; numbers++) {
        code[length++] = (struct sock_filter)UNLESS_EQUAL_SKIP(number(*numbers), 1);
        code[length++] = (struct sock_filter)ANSWER(SECCOMP_RET_ALLOW);
    }
    code[length++] = (struct sock_filter)ANSWER(SECCOMP_RET_KILL_PROCESS);
    install_filter(code, length);
}

static _Atomic int step;

static void *run_filtered_thread(void *calls)
{
    while (step != 1)
        usleep(100);
    allow_only(calls);
    in_thread();
    for (step = 2;;)
        pause();
    return NULL;
}

static void leak_on_signal(int unused)
{
    keep(malloc(unused ? 9 : 0));
}

/* Takes every slow path: a new thread, a new module, a full ring, a foreign stack, the exit. */
CASE(filtered)
{
    load_plugin(arguments[0]);
    char **calls = &arguments[2];
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
    keep(malloc(24));
    start_thread(run_filtered_thread, calls);
    for (step = 1; step != 2;)
        usleep(100);
    stack_t stack = { .ss_sp = map_pages(16), .ss_size = (size_t)16 * getpagesize() };
    struct sigaction action = { .sa_handler = leak_on_signal, .sa_flags = SA_ONSTACK };
    EXPECT(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
    pid_t self = getpid();

    allow_only(calls);
    leak();
    plugin(40);
    EXPECT(kill(self, SIGUSR1) == 0);
    churn(50000, 24);
    if (strcmp(arguments[1], "fork") == 0)
        fork_and_leak(NULL);
}

MAIN({ "reuse-descriptors", reuse_descriptors }, { "streams-were-closed", streams_were_closed },
     { "jail", jail }, { "filtered", filtered })
