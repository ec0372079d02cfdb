/* What a program finds when it starts, and who else is in the process. */
#include "tests/programs/hazards/hazard.h"

#include <dirent.h>
#include <link.h>

LEAKER(leak, 10, 100)

CASE(plain)
{
    EXPECT(!dlerror());
    leak();
}

static int count_module(struct dl_phdr_info *info, size_t size, void *count)
{
    *(int *)count += info && size;
    return 0;
}

/* Needs wrapper.c. */
CASE(wrapped)
{
    int *calls = dlsym(RTLD_DEFAULT, "wrapped_calls");
    int before[3];
    memcpy(before, calls, sizeof before);
    int modules = 0;
    EXPECT(close(open("/dev/null", O_RDONLY)) == 0);
    keep(map_pages(3));
    dl_iterate_phdr(count_module, &modules);
    EXPECT(modules > 2);
    leak();
    for (size_t i = 0; i < COUNT(before); i++)
        EXPECT(calls[i] == before[i] + 1);
}

/* Needs wrapper.c. libc's free would abort on a block that is not its own. */
CASE(lookup_blocks)
{
    int modules = 0;
    dl_iterate_phdr(count_module, &modules);
    char **blocks = dlsym(RTLD_DEFAULT, "lookup_blocks");
    char *grown = realloc(blocks[0], 5000);
    EXPECT(strspn(grown, "x") == 20 && grown[20] == '\0');
    KEEPING_ERRNO(free(grown); free(blocks[1]));
}

static void list_folder(const char *path, bool with_names)
{
    DIR *folder = opendir(path);
    EXPECT(folder);
    printf("%s:", path);
    for (struct dirent *entry; (entry = readdir(folder));)
        printf(" %s", with_names ? entry->d_name : "*");
    puts("");
    closedir(folder);
}

static void take_census(void)
{
    list_folder("/proc/self/task", false);
    list_folder("/proc/self/fd", true);
    EXPECT(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    sigset_t blocked;
    sigset_t pending;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    for (int i = 1; i < NSIG; i++) {
        struct sigaction action = { 0 };
        sigaction(i, NULL, &action);
        printf("%d%d%d%d ", action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
               sigismember(&blocked, i), sigismember(&pending, i));
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("\nsignal stack %d, alarm %u\n", stack.ss_flags, alarm(0));
}

CASE(census)
{
    take_census();
    void *library;
    load_function(arguments[0], "plugin_allocate", &library)(40);
    churn(50000, 16);
    pid_t child = fork();
    if (child == 0) {
        leak();
        take_census();
        _exit(0);
    }
    waitpid(child, NULL, 0);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigtimedwait(&set, NULL, &(struct timespec){ 0 });
    take_census();
}

CASE(environment)
{
    char **entry = environ;
    for (; *entry; entry++)
        puts(*entry);
    if (getuid() != geteuid() || getgid() != getegid())
        return;
    const unsigned long *auxiliary = (const void *)(entry + 1);
    for (; auxiliary[0] != AT_PAGESZ; auxiliary += 2)
        EXPECT(auxiliary[0] != AT_NULL);
    EXPECT(auxiliary[1] == (unsigned long)getpagesize());
}

static PluginFunction *plugins[48];

static void *call_plugins(void *unused)
{
    for (size_t i = 0; i < COUNT(plugins) && plugins[i]; i++)
        plugins[i](10);
    return unused;
}

static void copy_file(const char *from, const char *to)
{
    int in = open(from, O_RDONLY);
    int out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0755);
    char piece[4096];
    for (ssize_t size; (size = read(in, piece, sizeof piece)) > 0;)
        EXPECT(write(out, piece, size) == size);
    EXPECT(close(in) == 0 && close(out) == 0);
}

/* Each load makes this thread's table of variables grow, from inside malloc's caller. */
CASE(thread_locals)
{
    for (size_t i = 0; i < COUNT(plugins); i++) {
        char path[32];
        snprintf(path, sizeof path, "./copy-%zu.so", i);
        copy_file(arguments[0], path);
        void *library;
        plugins[i] = load_function(path, "allocate_with_local", &library);
        plugins[i](10);
    }
    join_thread(start_thread(call_plugins, NULL));
}

MAIN({ "plain", plain }, { "wrapped", wrapped }, { "lookup-blocks", lookup_blocks },
     { "census", census }, { "environment", environment }, { "thread-locals", thread_locals })
