#include "preload/stack/threads.h"

#include "preload/base/arena.h"
#include "preload/base/libc.h"
#include "preload/base/pid.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"

#include <errno.h>
#include <sys/prctl.h>

/* A new thread asks the kernel about this many others before it takes new memory. */
enum { MAX_PROBES = 4 };

static MtThread *_Atomic threads;
static MtThread *_Atomic next_to_probe;
static _Atomic uint32_t thread_count;

static bool is_gone(const MtThread *thread, bool ask_kernel)
{
    /* No two living threads have their variables at the same address. */
    const MtLocal *owner = atomic_load(&thread->owner);
    if (!owner || owner == &mt_local)
        return true;
    return ask_kernel && mt_syscall(SYS_tgkill, mt_pid_recorded(), thread->tid, 0) == -ESRCH;
}

static bool take_over(MtThread *thread, bool ask_kernel)
{
    uint32_t takeovers = atomic_load(&thread->takeovers);
    return takeovers % 2 == 0 && is_gone(thread, ask_kernel) &&
           atomic_compare_exchange_strong(&thread->takeovers, &takeovers, takeovers + 1);
}

static MtThread *reuse(void)
{
    MtThread *thread;
    for (thread = atomic_load(&threads); thread; thread = thread->next) {
        if (take_over(thread, false))
            return thread;
    }
    for (unsigned probes = 0; probes < MAX_PROBES && probes < thread_count; probes++) {
        thread = atomic_load(&next_to_probe);
        if (!thread && !(thread = atomic_load(&threads)))
            break;
        atomic_store(&next_to_probe, thread->next);
        if (take_over(thread, true))
            return thread;
    }
    return NULL;
}

static MtThread *create(void)
{
    if (atomic_load(&thread_count) >= UINT16_MAX / 2)
        return NULL;
    MtThread *thread =
        mt_arena_take(sizeof *thread + mt_settings.max_depth * sizeof(MtWalkedFrame));
    if (!thread)
        return NULL;
    thread->slot = (uint16_t)++thread_count;
    atomic_init(&thread->takeovers, 1);
    while (!atomic_compare_exchange_weak(&threads, &thread->next, thread)) {
    }
    return thread;
}

static MtThread *adopt(void)
{
    /* An earlier thread with the same variables may have been cancelled in a hook. */
    mt_workspace_reclaim(&mt_local);
    MtThread *thread = reuse();
    if (!thread && !(thread = create()))
        return NULL;
    thread->announced_as = 0;
    /* The child of a vfork runs with its parent's thread variables. Recording the child's id would
     * make that thread seem to have ended once the child is gone. */
    thread->tid = mt_pid_is_recorded() ? mt_syscall(SYS_gettid) : 0;
    thread->handle = mt_libc_self();
    thread->owner = &mt_local;
    thread->takeovers++;
    return thread;
}

MtThread *mt_threads_register(void)
{
    /* Read first, so that an announcement to an old ring cannot count for a new one. */
    uint32_t serial = mt_channel.serial;
    atomic_thread_fence(memory_order_acquire);
    if (mt_send_is_stalled())
        return NULL;
    if (!mt_local.thread)
        mt_local.thread = adopt();
    MtThread *thread = mt_local.thread;
    if (!thread)
        return NULL;
    thread->depth = 0;
    mt_stack_cache_clear(&thread->cache);

    /* Another thread may rename this one meanwhile. Either the second read below sees the new name,
     * or that thread sees that this one is announced and sends the name itself. */
    char name[MT_MESSAGE_TEXT_BYTES] = "";
    char later_name[MT_MESSAGE_TEXT_BYTES] = "";
    mt_syscall(SYS_prctl, PR_GET_NAME, name);
    uint32_t tid = thread->tid > 0 ? (uint32_t)thread->tid : 0;
    if (!mt_send_text(MT_MESSAGE_THREAD, thread->slot, tid, name, sizeof name))
        return NULL;
    atomic_store(&thread->announced_as, serial);
    mt_syscall(SYS_prctl, PR_GET_NAME, later_name);
    if (memcmp(name, later_name, sizeof name) != 0)
        mt_threads_rename(mt_libc_self(), later_name);
    return thread;
}

void mt_threads_rename(pthread_t handle, const char *name)
{
    /* A thread that is gone may have had the same handle. */
    bool is_self = handle == mt_libc_self();
    for (MtThread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (thread->announced_as == mt_channel.serial && thread->handle == handle &&
            (is_self ? thread == mt_local.thread : !is_gone(thread, true)))
            mt_send_text(MT_MESSAGE_RENAME, thread->slot, 0, name,
                         strnlen(name, MT_MESSAGE_TEXT_BYTES - 1));
    }
}

void mt_threads_after_fork(void)
{
    for (MtThread *thread = atomic_load(&threads); thread; thread = thread->next) {
        if (thread == mt_local.thread) {
            thread->tid = mt_syscall(SYS_gettid);
        } else {
            thread->owner = NULL;
            thread->takeovers = 0;
        }
    }
}
