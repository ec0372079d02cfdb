#include "preload/base/pid.h"

#include "preload/base/system.h"

static _Atomic long recorded_pid;

void mt_pid_update(void)
{
    recorded_pid = mt_syscall(SYS_getpid);
}

long mt_pid_recorded(void)
{
    /* Hooks can come before the constructor. */
    if (!recorded_pid)
        mt_pid_update();
    return recorded_pid;
}

bool mt_pid_is_recorded(void)
{
    return mt_syscall(SYS_getpid) == mt_pid_recorded();
}
