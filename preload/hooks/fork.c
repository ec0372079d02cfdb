#include "preload/hooks/fork.h"

#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/hooks/call.h"
#include "preload/session/join.h"
#include "preload/stack/nodes.h"
#include "preload/stack/threads.h"

#include <errno.h>

static _Atomic uint32_t fork_count;
static _Atomic long recorded_pid;

long mt_fork_recorded_pid(void)
{
    /* Hooks can come before the constructor. */
    if (!recorded_pid)
        recorded_pid = mt_syscall(SYS_getpid);
    return recorded_pid;
}

bool mt_fork_is_recorded_process(void)
{
    return mt_syscall(SYS_getpid) == mt_fork_recorded_pid();
}

void mt_fork_mark(void)
{
    if (mt_settings.follows_children)
        mt_send(MT_MESSAGE_FORK, 0, 0, mt_local.fork_id, 0, 0);
}

void mt_fork_before(void)
{
    MtCall call;
    if (mt_call_enter(&call)) {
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

static void become_child(void)
{
    int saved_errno = errno;
    uint32_t id = mt_local.fork_id;
    mt_local.fork_id = 0;
    recorded_pid = mt_syscall(SYS_getpid);
    /* Hooks that libc's socket functions reach, through another preloaded library, must pass. */
    uintptr_t guard = mt_local.guard;
    mt_local.guard = (uintptr_t)&guard;
    *mt_recording = true;

    mt_workspace_reclaim(NULL);
    mt_modules_after_fork();
    mt_threads_after_fork();
    mt_nodes_reset();
    if (!mt_join_as_child(id))
        mt_lifecycle_stop();
    mt_local.guard = guard;
    errno = saved_errno;
}

void mt_fork_notice_child(void)
{
    if (!*mt_recording || (mt_local.fork_id && !mt_fork_is_recorded_process()))
        become_child();
}

void mt_fork_in_child(void)
{
    /* The parent's pid can repeat in a new pid namespace, so the mark decides first. */
    bool was_marked = mt_local.fork_id;
    uint32_t serial = mt_channel.serial;
    if (mt_lifecycle_is_recording() && mt_channel.serial == serial &&
        (was_marked || !mt_fork_is_recorded_process()))
        become_child();
}

static void handle_before(void)
{
    mt_fork_before();
    if (mt_local.is_detaching)
        errno = 0;
}

/* Handlers are not told of a failure, but libc has set errno by then, except for a musl too old to
 * have _Fork(). Where a failure is not known, the collector drops the mark that no child claims. */
static void handle_parent(void)
{
    bool has_failed = mt_local.is_detaching &&
                      (errno == EAGAIN || errno == ENOMEM || errno == EPERM || errno == ENOSYS);
    mt_fork_in_parent(has_failed);
    if (mt_local.is_detaching && !has_failed)
        mt_lifecycle_detach();
}

void mt_fork_register_handlers(void)
{
    mt_fork_recorded_pid();
    pthread_atfork(handle_before, handle_parent, mt_fork_in_child);
}
