/* Calls that the shim must know of, though they allocate nothing: forks that run no handlers, exits
 * that run none, unloading, and the naming of threads. */
#include "common/arch/arch.h"
#include "preload/base/next.h"
#include "preload/base/pid.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/hooks/exit.h"
#include "preload/hooks/fork.h"
#include "preload/stack/threads.h"

#include "preload/base/attachment.h"
#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>

MT_HOOK(pid_t, _Fork, (void))
{
    mt_lifecycle_find_next();
    if (!mt_next._Fork) {
        errno = ENOSYS;
        return -1;
    }
    mt_fork_before();
    return (pid_t)mt_fork_after(mt_next._Fork());
}

typedef struct {
    int (*function)(void *);
    void *argument;
} CloneStart;

static int start_clone(void *data)
{
    const CloneStart *start = data;
    mt_fork_in_child();
    int status = start->function(start->argument);
    mt_exit_record(status & 0xff);
    return status;
}

MT_HOOK(int, clone, (int (*function)(void *), void *stack, int flags, void *argument, ...))
{
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *);
    void *tls = va_arg(rest, void *);
    void *child_tid = va_arg(rest, void *);
    va_end(rest);

    mt_lifecycle_find_next();
    if (!function || (flags & (CLONE_VM | CLONE_SETTLS)))
        return mt_next.clone(function, stack, flags, argument, parent_tid, tls, child_tid);
    CloneStart start = { function, argument };
    mt_fork_before();
    int child = mt_next.clone(start_clone, stack, flags, &start, parent_tid, tls, child_tid);
    mt_fork_in_parent(child < 0);
    return child;
}

static bool is_fork(long number, const long *arguments)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    const uint64_t *flags = (const void *)arguments[0];
    if (number == MT_SYS_CLONE3)
        return mt_is_readable((uintptr_t)flags) && !(*flags & (CLONE_VM | CLONE_SETTLS));
    return number == SYS_clone && !(arguments[0] & (CLONE_VM | CLONE_SETTLS)) && !arguments[1];
}

static bool is_exec(long number)
{
    return number == SYS_execve || number == MT_ARCH_SYS_EXECVEAT;
}

static void before_exit(int status)
{
    if (mt_pid_is_recorded())
        mt_exit_record(status & 0xff);
}

MT_HOOK(long, syscall, (long number, ...))
{
    MT_ARCH_SYSCALL_WORD words[7];
    va_list rest;
    va_start(rest, number);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(rest, MT_ARCH_SYSCALL_WORD);
    va_end(rest);

    mt_lifecycle_find_next();
    if (is_exec(number))
        mt_exit_before_exec();
    else if (number == SYS_exit_group)
        before_exit((int)words[0]);
    bool forks = is_fork(number, (const long[]){ (long)words[0], (long)words[1] });
    if (forks)
        mt_fork_before();
    long result = mt_next.syscall(number, words[0], words[1], words[2], words[3], words[4],
                                  words[5], words[6]);
    return forks ? mt_fork_after(result) : result;
}

MT_HOOK(void, _exit, (int status))
{
    mt_lifecycle_find_next();
    before_exit(status);
    mt_next._exit(status);
}

/* A service often cleans up in a handler, and then lets the same signal end it. */
MT_HOOK(int, raise, (int signal_number))
{
    mt_exit_before_signal(signal_number);
    return mt_next.raise(signal_number);
}

MT_HOOK(int, kill, (pid_t pid, int signal_number))
{
    mt_lifecycle_find_next();
    if (mt_lifecycle_has_joined() && pid == mt_pid_recorded())
        mt_exit_before_signal(signal_number);
    return mt_next.kill(pid, signal_number);
}

/* libc's own call of _exit passes no hook, so the parent would seem to have been killed. */
MT_HOOK(int, daemon, (int keeps_folder, int keeps_streams))
{
    mt_lifecycle_find_next();
    int saved_errno = errno; /* The fork handlers clear it. */
    mt_local.is_detaching = true;
    if (mt_is_attached()) /* It has no fork handlers. */
        mt_fork_before();
    int result = mt_next.daemon(keeps_folder, keeps_streams);
    if (mt_is_attached())
        mt_fork_after(mt_pid_is_recorded() ? -1 : 0);
    mt_local.is_detaching = false;
    if (!errno)
        errno = saved_errno;
    return result;
}

MT_HOOK(void, _Exit, (int status))
{
    hook__exit(status);
}

MT_HOOK(int, dlclose, (void *library))
{
    bool is_recording = mt_lifecycle_is_recording();
    int (*next)(void *) = MT_NEXT_OR_LATER(dlclose);
    if (!next || !is_recording)
        return next ? next(library) : -1;
    mt_modules_before_dlclose();
    int result = next(library);
    mt_modules_after_dlclose();
    return result;
}

static void note_name(pthread_t thread, const char *name)
{
    MtCall call;
    if (mt_call_enter(&call)) {
        mt_threads_rename(thread, name);
        mt_call_leave();
    }
}

static int control_process(int (*const *next)(int, ...), int option, va_list rest)
{
    unsigned long words[4];
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = va_arg(rest, unsigned long);

    mt_lifecycle_find_next();
    int result = (*next)(option, words[0], words[1], words[2], words[3]);
    if (option == PR_SET_NAME && result == 0)
        note_name(mt_libc_self(), (const char *)words[0]);
    return result;
}

#define PRCTL_HOOK(name)                                           \
    MT_HOOK(int, name, (int option, ...))                          \
    {                                                              \
        va_list rest;                                              \
        va_start(rest, option);                                    \
        int result = control_process(&mt_next.name, option, rest); \
        va_end(rest);                                              \
        return result;                                             \
    }

PRCTL_HOOK(prctl)
/* What a 32-bit program calls instead if its time_t has 64 bits. */
#if __SIZEOF_POINTER__ == 4 && !MT_IS_LINKED_IN
PRCTL_HOOK(__prctl_time64)
#endif

MT_HOOK(int, pthread_setname_np, (pthread_t thread, const char *name))
{
    mt_lifecycle_find_next();
    int (*next)(pthread_t, const char *) = MT_NEXT_OR_LATER(pthread_setname_np);
    int error = next ? next(thread, name) : ENOSYS;
    if (!error)
        note_name(thread, name);
    return error;
}
