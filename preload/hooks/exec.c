/* The exec family. libc's own calls between these pass no hook, so each needs one. */
#include "preload/base/next.h"
#include "preload/hooks/exit.h"

#include <errno.h>
#include <stdarg.h>

static int fail_as_missing(void)
{
    errno = ENOSYS;
    return -1;
}

MT_HOOK(int, execve, (const char *path, char *const *arguments, char *const *environment))
{
    mt_exit_before_exec();
    return mt_next.execve(path, arguments, environment);
}

MT_HOOK(int, execv, (const char *path, char *const *arguments))
{
    mt_exit_before_exec();
    return mt_next.execv(path, arguments);
}

MT_HOOK(int, execvp, (const char *name, char *const *arguments))
{
    mt_exit_before_exec();
    return mt_next.execvp(name, arguments);
}

MT_HOOK(int, execvpe, (const char *name, char *const *arguments, char *const *environment))
{
    mt_exit_before_exec();
    return mt_next.execvpe ? mt_next.execvpe(name, arguments, environment) : fail_as_missing();
}

MT_HOOK(int, fexecve, (int fd, char *const *arguments, char *const *environment))
{
    mt_exit_before_exec();
    return mt_next.fexecve ? mt_next.fexecve(fd, arguments, environment) : fail_as_missing();
}

MT_HOOK(int, execveat,
        (int folder, const char *path, char *const *arguments, char *const *environment, int flags))
{
    mt_exit_before_exec();
    return mt_next.execveat ? mt_next.execveat(folder, path, arguments, environment, flags)
                            : fail_as_missing();
}

typedef enum { BY_PATH, BY_PATH_WITH_ENVIRONMENT, BY_NAME } ListForm;

/* The array is on the stack, as libc's own is, because a child of vfork must not allocate. */
static int exec_list(ListForm form, const char *file, const char *first, va_list rest)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    if (form == BY_PATH_WITH_ENVIRONMENT)
        return hook_execve(file, arguments, va_arg(rest, char *const *));
    return form == BY_NAME ? hook_execvp(file, arguments) : hook_execv(file, arguments);
}

#define LIST_HOOK(name, form)                                      \
    MT_HOOK(int, name, (const char *file, const char *first, ...)) \
    {                                                              \
        va_list rest;                                              \
        va_start(rest, first);                                     \
        int result = exec_list(form, file, first, rest);           \
        va_end(rest);                                              \
        return result;                                             \
    }

LIST_HOOK(execl, BY_PATH)
LIST_HOOK(execle, BY_PATH_WITH_ENVIRONMENT)
LIST_HOOK(execlp, BY_NAME)
