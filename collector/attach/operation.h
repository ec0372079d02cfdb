/* One attaching or detaching: what it has worked out, and the pauses in which the keeper acts. */
#pragma once

#include "collector/attach/attach.h"
#include "collector/attach/copy.h"
#include "collector/pause/freeze.h"

enum { MT_PAUSE_TRIES = 40 };

/* The keeper is a child process, so this lies in memory that the two share. */
typedef struct {
    MtTarget target;
    MtStubPlaces places;
    MtShimCopy copy;
    MtWordChanges changes;
    unsigned limit_ms;
    MtAttachOutcome *outcome;

    MtFreeze freeze;
    MtDeadline deadline;
    uint64_t stopped_us;
    unsigned borrow_tries;

    /* For attaching alone. */
    const MtAttachOrder *order;
    MtShimFile shim;
    MtGreeting greeting;
    int fds[2];
    bool has_most_copies;
    bool has_touched;
} MtOperation;

/* Returns NULL with the outcome's problem set. */
MtOperation *mt_operation_begin(uint32_t pid, unsigned limit_ms, MtAttachOutcome *outcome);

/* Passes on the target's problem. */
void mt_operation_end(MtOperation *operation);

/* The job's context is the operation. It is tried again for a while if it returns -EAGAIN. After a
 * success the threads stay stopped until mt_operation_resume(). */
bool mt_operation_pause(MtOperation *operation, MtKeeperJob *job);
void mt_operation_resume(MtOperation *operation);

/* Changes words until none is left to change. A library that was being loaded or bound during a
 * pause can have taken the old address along. */
bool mt_operation_settle(MtOperation *operation, MtDirection direction);
