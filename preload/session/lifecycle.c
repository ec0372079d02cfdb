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

#include "preload/base/attachment.h"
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
static volatile bool
    *is_unforked; /* Once prepared. Where it can, the kernel clears it in a child. */
volatile bool *mt_recording = &not_recording;

bool mt_lifecycle_is_starting(void)
{
    return mt_local.is_starting || stage == FINDING_NEXT;
}

void mt_lifecycle_stop(void)
{
    stage = STOPPED;
    mt_recording = &not_recording;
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
    if (mt_is_attached() && stage == UNTOUCHED) {
        /* The search then takes no lock and allocates nothing, so any number of threads can make
         * it. None gets a bootstrap block, which only a hook could free. */
        mt_next_find();
        atomic_compare_exchange_strong(&stage, &(uint32_t){ UNTOUCHED }, NEXT_FOUND);
    } else if (claim_stage(UNTOUCHED)) {
        mt_next_find();
        reach_stage(NEXT_FOUND);
    }
}

/* Makes the tables that recording needs. Returns false without memory. */
static bool prepare(const char *executable)
{
    bool *flag = mt_map(NULL, mt_page_bytes, -1);
    if (!flag || !mt_nodes_reset() || (mt_settings.sample_bytes && !mt_sampling_start()))
        return false;
    mt_bounds_start();
    mt_modules_start(executable);
    mt_syscall(SYS_madvise, flag, mt_page_bytes, ADVICE_WIPE_ON_FORK);
    is_unforked = flag;
    return true;
}

static void open_fast_path(void)
{
    *is_unforked = true;
    atomic_thread_fence(memory_order_release);
    mt_recording = is_unforked;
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
    if (!prepare(executable)) {
        mt_say_and_log("no memory to start with; running untraced");
        return false;
    }
    if (!mt_join_start())
        return false;
    open_fast_path();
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

static void forget_other_threads(void)
{
    mt_workspace_reclaim(NULL);
    mt_modules_after_fork();
    mt_threads_after_fork();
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
    *is_unforked = true;

    forget_other_threads();
    mt_nodes_reset();
    if (!mt_join_as_child(id))
        mt_lifecycle_stop();
    mt_local.guard = guard;
    mt_local.is_joining = false;
    errno = saved_errno;
}

/* The process may have been attached before, and have forked or unloaded libraries since. */
static bool accept_offer(void)
{
    if (is_unforked && !mt_pid_is_recorded()) {
        mt_local_forget_threads();
        forget_other_threads();
    }
    mt_pid_update();
    mt_page_bytes = mt_greeting.page_bytes;
    mt_local_learn_ids();
    if (!is_unforked && !prepare(mt_greeting.executable))
        return false;
    mt_modules_doubt_later_ones();
    mt_join_as_offered();
    open_fast_path();
    return true;
}

static MT_NOINLINE void answer_offer(void)
{
    /* A handler must neither wait for its own thread nor jump out. */
    sigset_t signals;
    mt_signals_block(&signals);
    _Atomic uint32_t *state = &mt_attachment.state;
    if (atomic_compare_exchange_strong(state, &(uint32_t){ MT_ATTACHMENT_OFFERED },
                                       MT_ATTACHMENT_ACCEPTING)) {
        stage = accept_offer() ? RECORDING : STOPPED;
        mt_attachment.ring->lost_events += stage == STOPPED;
        *state = MT_ATTACHMENT_ACCEPTED;
        mt_futex_wake(state);
    } else if (missed_calls || !mt_futex_wait(state, MT_ATTACHMENT_ACCEPTING, START_WAIT_MS)) {
        missed_calls++;
        mt_attachment.ring->lost_events++;
    }
    mt_signals_restore(&signals);
}

/* Whether the collector that has put the shim here wants this thread's calls. */
static MT_NOINLINE bool is_wanted_by_collector(void)
{
    mt_lifecycle_find_next();
    /* A child that was forked before the offer was taken up stays untraced. */
    if (mt_attachment.state < MT_ATTACHMENT_ACCEPTED && mt_syscall(SYS_getpid) == mt_attachment.pid)
        answer_offer();
    if (mt_attachment.state != MT_ATTACHMENT_ACCEPTED)
        return false;
    if (!mt_local_is_shared())
        return true;
    mt_attachment.ring->lost_events++;
    return false;
}

bool mt_lifecycle_has_joined(void)
{
    return (!mt_is_attached() || is_wanted_by_collector()) && stage == RECORDING &&
           !mt_local.is_joining;
}

bool mt_lifecycle_is_recording(void)
{
    if (mt_is_attached() && !is_wanted_by_collector())
        return false;
    if (stage < RECORDING) {
        mt_lifecycle_find_next();
        /* Starting needs libc to be initialised, and libc then sets both of these. Both are tested
         * because clearenv() resets the first. */
        char *const *name = mt_libc.program_invocation_name;
        if (environ || (name && *name && **name))
            mt_lifecycle_start();
    } else if (stage == RECORDING &&
               (!*is_unforked || (mt_local.fork_id && !mt_pid_is_recorded()))) {
        /* This is a forked child, and the shim's fork handler has not run in it. */
        mt_lifecycle_become_child();
    }
    return stage == RECORDING;
}
