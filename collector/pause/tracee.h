/* One thread in the hands of the keeper, which hides the stop from it.
 *
 * A call that the stop interrupted is restarted. That starts its timeout again, so the time at
 * which it should end is kept as an MtWait, and a stop after that time makes the call time out. */
#pragma once

#include "collector/model/waits.h"
#include "collector/pause/interrupted-call.h"
#include "collector/pause/thread-status.h"
#include <signal.h>

typedef enum {
    MT_TRACEE_GONE, /* It has ended, or has been let go. */
    MT_TRACEE_STOPPING,
    MT_TRACEE_STOPPED,
    MT_TRACEE_ENTERING, /* On its way back into its call. */
    MT_TRACEE_ENTERED,
    MT_TRACEE_WAITING, /* Asleep there, as `wait` says. It goes free when the keeper ends. */
} MtTraceeState;

typedef struct {
    uint32_t tid;
    MtTraceeState state;
    bool is_attached; /* Stopped with a signal, as before Linux 3.4. */
    bool is_restarted;
    uint64_t restarting_signals; /* Their handlers do not make that call fail. Bit 0: signal 1. */
    uint64_t observed_us;        /* These four are from just before the stop. */
    MtThreadStatus before;
    MtLastRun last_run;
    MtCallHints hints;
    MtCall call;
    MtWait wait;
} MtTracee;

typedef enum {
    MT_STOP_NONE,
    MT_STOP_BY_US,
    MT_STOP_BY_JOB_CONTROL,
    MT_STOP_AT_CALL,
    MT_STOP_FOR_SIGNAL, /* `info` tells which. */
} MtStop;

MtStop mt_tracee_find_stop(const MtTracee *tracee, siginfo_t *info);

/* Call it before the thread is made to stop at calls. */
bool mt_tracee_mark_calls(const MtTracee *tracee);

/* Whether nothing but our stop has woken it since it was seen asleep. */
bool mt_tracee_has_only_slept(const MtTracee *tracee);

/* Call it as late as can be before the thread is stopped. */
void mt_tracee_observe(MtTracee *tracee);

/* Call it as soon as the thread has stopped. `waits` are those from earlier pauses. */
void mt_tracee_settle(MtTracee *tracee, const MtThreadRegisters *registers, uint32_t pid,
                      const MtWaits *waits);

/* Call it next. A stopped sleep goes on by restart_syscall, which many seccomp filters forbid.
 * With `doubts_filters`, a filter that cannot be read is taken to be one of them. */
void mt_tracee_mind_filter(const MtTracee *tracee, const MtThreadRegisters *registers,
                           bool doubts_filters);

/* For a thread that has stopped for this signal. Returns whether a handler will run, and has then
 * ended a restarted call as the kernel would. */
bool mt_tracee_make_way_for_handler(MtTracee *tracee, int signal_number);

/* Takes the next step in letting a stopped thread go. Returns whether more are needed. */
bool mt_tracee_release(MtTracee *tracee);

/* Whether a thread that has this status is still in that call. */
static inline bool mt_wait_goes_on(const MtWait *wait, const MtThreadStatus *status)
{
    return status->is_asleep && status->switches == wait->switches;
}
