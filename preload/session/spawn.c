#include "preload/session/spawn.h"

#include "common/text.h"
#include "preload/base/lookup.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/stack/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 32, MAX_CLOSED_FDS = 1 << 20 };

typedef struct {
    char path[PATH_MAX];
    char words[PATH_MAX];
    char *arguments[MAX_WORDS + 2];
    char **environment;
} Command;

static Command command;

static bool try_path(const char *folder, size_t folder_length, const char *name)
{
    MtWriter path = mt_writer(command.path, sizeof command.path);
    if (folder_length < sizeof command.path)
        mt_writer_bytes(&path, folder, folder_length);
    mt_text_join(&path, folder_length ? "/" : "", name, NULL);
    return mt_syscall(SYS_faccessat, AT_FDCWD, command.path, X_OK) == 0;
}

static bool search_path(const char *name)
{
    if (strchr(name, '/'))
        return try_path("", 0, name);
    const char *folders = mt_environment_get("PATH");
    for (folders = folders ? folders : "/usr/local/bin:/usr/bin:/bin"; *folders;) {
        size_t length = strcspn(folders, ":");
        if (length && try_path(folders, length, name))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

static bool find_beside_shim(void)
{
    const char *shim = mt_modules.shim_path;
    const char *slash = strrchr(shim, '/');
    size_t length = slash ? (size_t)(slash - shim) : 0;
    return try_path(shim, length, length ? "memtraced" : "/memtraced") ||
           try_path(shim, length, "../bin/memtraced");
}

static bool prepare(MtWriter *why)
{
    const char *custom = mt_environment_get("MEMTRACE_COLLECTOR");
    mt_text_copy(command.words, sizeof command.words, custom ? custom : "memtraced");
    size_t count = 0;
    for (char *word = command.words; *word && count < MAX_WORDS;) {
        char *end = &word[strcspn(word, " ")];
        if (end > word)
            command.arguments[count++] = word;
        word = *end ? end + 1 : end;
        *end = '\0';
    }

    if (!count || !((!custom && find_beside_shim()) || search_path(command.arguments[0]))) {
        if (custom)
            mt_text_join(why, "cannot run MEMTRACE_COLLECTOR=", custom, NULL);
        else
            mt_text_add(why, "no collector: memtraced is not beside libmemtrace.so, in ../bin or "
                             "on PATH");
        return false;
    }
    /* It reads the other settings from the environment, as we did. */
    command.arguments[count] = "--started-by-shim";
    command.environment = mt_environment_replace(mt_environment, "LD_PRELOAD", NULL);
    return command.environment;
}

static void close_from(int first)
{
    if (mt_syscall(MT_SYS_CLOSE_RANGE, first, ~0U, 0) == 0)
        return;
    uint64_t limit = mt_resource_limit(RLIMIT_NOFILE).hard;
    for (unsigned fd = (unsigned)first; fd < limit && fd < MAX_CLOSED_FDS; fd++)
        mt_close((int)fd);
}

static void keep_only_listener(int listener)
{
    if (listener != MT_SESSION_FD)
        mt_syscall(SYS_dup3, listener, MT_SESSION_FD, 0);
    mt_syscall(SYS_ioctl, MT_SESSION_FD, FIONCLEX);
    close_from(MT_SESSION_FD + 1);
    for (int fd = 0; fd < MT_SESSION_FD; fd++) {
        mt_close(fd);
        mt_syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
    }
}

/* Signals stay blocked: the collector resets them itself, after the program's handlers are gone. */
static void run_middleman(int listener, bool stay)
{
    mt_syscall(SYS_setsid);
    keep_only_listener(listener);
    long collector = mt_syscall(SYS_clone, SIGCHLD);
    if (collector == 0) {
        mt_syscall(SYS_execve, command.path, command.arguments, command.environment);
    } else if (stay) {
        mt_close(MT_SESSION_FD);
        mt_syscall(SYS_chdir, "/");
        mt_syscall(SYS_prctl, PR_SET_NAME, "memtraced-keep");
        mt_syscall(SYS_wait4, collector);
    }
    mt_syscall(SYS_exit_group, 0);
}

/* Whether this is init or a subreaper. An orphaned collector would become its child, and it might
 * then wait for it. */
static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    mt_syscall(SYS_prctl, MT_PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || mt_syscall(SYS_getpid) == 1;
}

/* A child with no exit signal raises no SIGCHLD, and wait() does not see it. qemu-user has only
 * ordinary children. */
static long fork_unseen(bool *is_ordinary)
{
    long child = mt_syscall(SYS_clone, 0);
    *is_ordinary = child == -EINVAL;
    return *is_ordinary ? mt_syscall(SYS_clone, SIGCHLD) : child;
}

static int reap(long child, bool is_ordinary)
{
    int status = 0;
    mt_syscall(SYS_wait4, child, &status, __WALL);
    if (is_ordinary)
        mt_signal_discard(SIGCHLD);
    return status;
}

bool mt_spawn_collector(int listener, MtWriter *why)
{
    if (!prepare(why))
        return false;
    /* An exec gives a child the usual exit signal again, so the hidden child forks once more to run
     * the collector. */
    bool stay = adopts_orphans();
    bool is_ordinary;
    long middleman = fork_unseen(&is_ordinary);
    stay &= !is_ordinary;
    if (middleman == 0)
        run_middleman(listener, stay);
    if (middleman < 0) {
        mt_text_add(why, "cannot start the collector: fork failed");
        return false;
    }
    if (!stay)
        reap(middleman, is_ordinary);
    return true;
}

#if !MT_IS_LINKED_IN
static void fail_trial(int signal_number)
{
    mt_syscall(SYS_exit_group, signal_number);
}

bool mt_spawn_trial(void (*function)(void))
{
    sigset_t saved;
    mt_signals_block(&saved);
    bool is_ordinary;
    long child = fork_unseen(&is_ordinary);
    if (child == 0) {
        /* Caught, so that there is no core dump. */
        static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGABRT };
        void (*set_handler)(int, void (*)(int)) = mt_lookup(MT_SCOPE_GLOBAL, "signal");
        unsigned long others = ~0UL;
        for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
            set_handler(faults[i], fail_trial);
            others &= ~(1UL << (faults[i] - 1));
        }
        memset(&saved, 0xff, sizeof saved);
        memcpy(&saved, &others, sizeof others);
        mt_signals_restore(&saved);
        function();
        mt_syscall(SYS_exit_group, 0);
    }
    bool survived = child < 0 || reap(child, is_ordinary) == 0;
    mt_signals_restore(&saved);
    return survived;
}
#endif
