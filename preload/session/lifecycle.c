#include "preload/session/lifecycle.h"

#include "preload/base/arena.h"
#include "preload/base/auxiliary.h"
#include "preload/base/next.h"
#include "preload/base/pid.h"
#include "preload/base/send.h"
#include "preload/base/settings.h"
#include "preload/base/system.h"
#include "preload/session/join.h"
#include "preload/session/sampling.h"
#include "preload/stack/bounds.h"
#include "preload/stack/nodes.h"
#include "preload/stack/threads.h"

#include <errno.h>
#include <unistd.h>

enum {
    ADVICE_WIPE_ON_FORK = 18,
    START_WAIT_MS = 5000,
    /* Address space for everything that the shim will need, if it cannot ask later. */
    RESERVED_BYTES = sizeof(void *) == 4 ? 32 << 20 : 512 << 20,
};

typedef enum { UNTOUCHED, FINDING_NEXT, NEXT_FOUND, STARTING, RECORDING, STOPPED } Stage;

static _Atomic uint32_t stage;
static _Atomic uint32_t missed_calls; /* By threads that gave up waiting for the start. */
static bool not_recording;
volatile bool *mt_recording = &not_recording;

bool mt_lifecycle_is_starting(void)
{
    return mt_local.is_starting || stage == FINDING_NEXT;
}

void mt_lifecycle_stop(void)
{
    stage = STOPPED;
    *mt_recording = false;
}

/* Returns true if this thread has moved the stage on from `from`, and must do that stage's work. If
 * another thread is doing it, waits for that one. The wait is limited, because that thread may need
 * a lock which this one holds. */
static bool claim_stage(uint32_t from)
{
    uint32_t seen = stage;
    if (seen == from && atomic_compare_exchange_strong(&stage, &seen, from + 1))
        return mt_local.is_starting = true;
    if (seen != from + 1 || mt_local.is_starting)
        return false;
    if (missed_calls || !mt_futex_wait(&stage, seen, START_WAIT_MS))
        missed_calls++;
    return false;
}

static void reach_stage(Stage next)
{
    mt_local.is_starting = false;
    stage = next;
    mt_futex_wake(&stage);
}

void mt_lifecycle_find_next(void)
{
    if (!claim_stage(UNTOUCHED))
        return;
    mt_next_find();
    reach_stage(NEXT_FOUND);
}

static bool begin_recording(void)
{
    /* The program is set-user-ID or similar. Its environment comes from another user, who must not
     * be able to choose files to write or to read its memory. */
    if (mt_auxiliary_value(AT_SECURE))
        return false;
    if (mt_libc.kind == MT_LIBC_OTHER) {
        mt_say_and_log("the C library is not glibc 2.17, musl 1.1.24, uClibc-ng or later; running "
                       "untraced");
        return false;
    }
    mt_page_bytes = mt_auxiliary_value(AT_PAGESZ);
    mt_settings_read();
    const char *executable = mt_join_describe_process();
    if (!mt_join_is_wanted())
        return false;
    if (mt_settings.no_syscalls)
        mt_arena_reserve(RESERVED_BYTES);
    bool *flag = mt_map(NULL, mt_page_bytes, -1);
    if (!flag || !mt_nodes_reset() || (mt_settings.sample_bytes && !mt_sampling_start())) {
        mt_say_and_log("no memory to start with; running untraced");
        return false;
    }
    mt_bounds_start();
    mt_modules_start(executable);
    if (!mt_join_start())
        return false;
    mt_syscall(SYS_madvise, flag, mt_page_bytes, ADVICE_WIPE_ON_FORK);
    *flag = true;
    mt_recording = flag;
    return true;
}

void mt_lifecycle_start(void)
{
    if (!claim_stage(NEXT_FOUND))
        return;
    int saved_errno = errno;
    reach_stage(begin_recording() ? RECORDING : STOPPED);
    if (stage == RECORDING)
        mt_channel.ring->lost_events += missed_calls;
    errno = saved_errno;
}

void mt_lifecycle_mark_fork(void)
{
    if (mt_settings.follows_children)
        mt_send(MT_MESSAGE_FORK, 0, 0, mt_local.fork_id, 0, 0);
}

void mt_lifecycle_become_child(void)
{
    int saved_errno = errno;
    uint32_t id = mt_local.fork_id;
    mt_local.fork_id = 0;
    mt_local.is_joining = true;
    atomic_signal_fence(memory_order_seq_cst);
    mt_pid_update();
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
    mt_local.is_joining = false;
    errno = saved_errno;
}

bool mt_lifecycle_has_joined(void)
{
    return stage == RECORDING && !mt_local.is_joining;
}

bool mt_lifecycle_is_recording(void)
{
    if (stage < RECORDING) {
        mt_lifecycle_find_next();
        /* Starting needs libc to be initialised, and libc then sets both of these. Both are tested
         * because clearenv() resets the first. */
        char *const *name = mt_libc.program_invocation_name;
        if (environ || (name && *name && **name))
            mt_lifecycle_start();
    } else if (stage == RECORDING &&
               (!*mt_recording || (mt_local.fork_id && !mt_pid_is_recorded()))) {
        /* This is a forked child, and the shim's fork handler has not run in it. */
        mt_lifecycle_become_child();
    }
    return stage == RECORDING;
}
