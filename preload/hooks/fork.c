#include "preload/hooks/fork.h"

#include "preload/base/libc.h"
#include "preload/base/pid.h"
#include "preload/base/send.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/hooks/exit.h"
#include "preload/session/join.h"

#include <errno.h>

static _Atomic uint32_t fork_count;

void mt_fork_before(void)
{
    MtCall call;
    if (mt_call_enter(&call)) {
        mt_join_if_invited();
        if (!mt_syscalls_forbidden)
            mt_local.fork_id = ++fork_count | 1U << 31;
        mt_call_leave();
    }
}

void mt_fork_in_parent(bool failed)
{
    uint32_t id = mt_local.fork_id;
    mt_local.fork_id = 0;
    MtCall call;
    if (id && failed && mt_call_enter(&call)) {
        mt_send(MT_MESSAGE_FORK_FAILED, 0, 0, id, 0, 0);
        mt_call_leave();
    }
}

void mt_fork_in_child(void)
{
    /* The parent's pid can repeat in a new pid namespace, so the mark decides first. */
    bool was_marked = mt_local.fork_id;
    uint32_t serial = mt_channel.serial;
    if (mt_lifecycle_is_recording() && mt_channel.serial == serial &&
        (was_marked || !mt_pid_is_recorded()))
        mt_lifecycle_become_child();
}

long mt_fork_after(long result)
{
    if (result == 0)
        mt_fork_in_child();
    else
        mt_fork_in_parent(result < 0);
    return result;
}

static void handle_before(void)
{
    mt_fork_before();
    if (mt_local.is_detaching)
        errno = 0;
}

/* Fork handlers are not told whether the fork failed, but libc has set errno by then (except a musl
 * so old that it lacks _Fork()). If a failure goes unnoticed, the collector later drops the mark,
 * since no child claims it. */
static void handle_parent(void)
{
    bool has_failed = mt_local.is_detaching &&
                      (errno == EAGAIN || errno == ENOMEM || errno == EPERM || errno == ENOSYS);
    mt_fork_in_parent(has_failed);
    if (mt_local.is_detaching && !has_failed)
        mt_exit_record(0);
}

void mt_fork_register_handlers(void)
{
    mt_pid_recorded();
    if (mt_libc.__register_atfork)
        mt_libc.__register_atfork(handle_before, handle_parent, mt_fork_in_child, NULL);
    else if (mt_libc.pthread_atfork)
        mt_libc.pthread_atfork(handle_before, handle_parent, mt_fork_in_child);
}
