/* Stops every thread of a process for a moment.
 *
 * A child of the collector does the stopping, because the kernel lets the threads go, with their
 * signals intact, whenever that child ends. Its own timer ends it, so nothing that happens to the
 * collector can leave a program stopped past its budget. */
#pragma once

#include "collector/model/waits.h"
#include "collector/pause/deadline.h"
#include "collector/pause/keeper.h"

typedef struct {
    MtDeadline *deadline;
    MtWaits *waits;      /* The process's. A thaw brings them up to date. */
    bool doubts_filters; /* It was not started under our eyes, so a seccomp filter may not suit us.
                          */
    MtKeeperJob *job;    /* Or NULL. */
    void *job_context;
    pid_t keeper;
    int waits_fd;
    MT_ARRAY(MtThreadRegisters) threads;
} MtFreeze;

/* `freeze` starts as zeros from `keeper` on. Returns 0, -ETIMEDOUT, or the negative errno of
 * ptrace's refusal or of the job. */
int mt_freeze(MtFreeze *freeze, uint32_t pid, unsigned limit_ms);

/* Returns whether the threads stayed stopped until now. The registers remain. */
bool mt_thaw(MtFreeze *freeze);

/* When mt_waits_end_those_due() next has work, or MT_WAIT_ENDLESS. */
uint64_t mt_waits_next_end_us(const MtWaits *waits);

/* Makes the restarted calls time out whose time is up. */
void mt_waits_end_those_due(MtWaits *waits, uint32_t pid);

/* Leaves a process behind that does that until none is left, for a caller that is about to exit. */
void mt_waits_end_in_background(MtWaits *waits, uint32_t pid);

/* Whether a periodic scan should be put off, for a call whose timeout could not be read. Such a
 * call is left alone for as long again as it has waited, so that any timeout ends at last. */
bool mt_waits_need_rest(const MtWaits *waits);
