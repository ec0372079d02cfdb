#include "collector/attach/operation.h"

#include "collector/base/procfs.h"
#include "common/text.h"

#include "collector/base/obstacles.h"
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RETRY_US = 2000, MAX_ROUNDS = 8, BINDING_US = 5000 };

MtOperation *mt_operation_begin(uint32_t pid, unsigned limit_ms, MtAttachOutcome *outcome)
{
    MtOperation *operation =
        mmap(NULL, sizeof *operation, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (operation == MAP_FAILED) {
        mt_text_copy(outcome->problem, sizeof outcome->problem, "there is no memory to do it with");
        return NULL;
    }
    operation->limit_ms = limit_ms;
    operation->outcome = outcome;
    if (mt_target_open(&operation->target, pid) &&
        mt_stub_places_find(&operation->target, &operation->places))
        return operation;
    mt_operation_end(operation);
    return NULL;
}

void mt_operation_end(MtOperation *operation)
{
    mt_text_copy(operation->outcome->problem, sizeof operation->outcome->problem,
                 operation->target.problem);
    mt_target_close(&operation->target);
    mt_shim_file_close(&operation->shim);
    mt_array_clear(&operation->changes);
    munmap(operation, sizeof *operation);
}

static void note_pause(MtOperation *operation)
{
    uint64_t pause_us = mt_deadline_now_us() - operation->stopped_us;
    if (pause_us > operation->outcome->pause_us)
        operation->outcome->pause_us = pause_us;
}

static void explain(MtOperation *operation, int error)
{
    MtTarget *target = &operation->target;
    if (!mt_procfs_find_living_task(target->pid))
        mt_target_fail(target, "it has ended");
    else if (*target->problem ||
             mt_pause_find_obstacle(target->pid, 0, target->problem, sizeof target->problem))
        return;
    else if (error == -ETIMEDOUT)
        mt_target_fail(target,
                       "it could not be done in a pause of %u ms; MEMTRACE_PAUSE raises that",
                       operation->limit_ms);
    else
        mt_target_fail(target, "ptrace was refused: %s", strerror(-error));
}

bool mt_operation_pause(MtOperation *operation, MtKeeperJob *job)
{
    int error = -EAGAIN;
    for (unsigned tries = 0; error == -EAGAIN && tries < MT_PAUSE_TRIES; tries++) {
        if (tries)
            usleep(RETRY_US * tries);
        operation->target.problem[0] = '\0';
        operation->freeze = (MtFreeze){ .deadline = &operation->deadline,
                                        .waits = &operation->outcome->waits,
                                        .doubts_filters = true,
                                        .job = job,
                                        .job_context = operation };
        operation->stopped_us = mt_deadline_now_us();
        error = mt_freeze(&operation->freeze, operation->target.pid, operation->limit_ms);
        note_pause(operation);
        /* Another memtraced may have had a thread for a moment. */
        if (error == -EPERM && !*operation->target.problem && tries < MT_PAUSE_TRIES / 4)
            error = -EAGAIN;
    }
    if (error)
        explain(operation, error);
    return !error;
}

void mt_operation_resume(MtOperation *operation)
{
    mt_thaw(&operation->freeze);
    note_pause(operation);
}

static int change_words(void *context, const MtTracees *tracees)
{
    (void)tracees;
    MtOperation *operation = context;
    return mt_word_changes_make(&operation->target, &operation->changes, 0) ? 0 : -EIO;
}

bool mt_operation_settle(MtOperation *operation, MtDirection direction)
{
    MtTarget *target = &operation->target;
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        usleep(BINDING_US);
        if (!mt_target_list_files(target) ||
            !mt_redirections_plan(target, &operation->copy.redirections, direction,
                                  &operation->changes))
            return false;
        if (!operation->changes.count)
            return true;
        if (!mt_operation_pause(operation, change_words))
            return false;
        mt_operation_resume(operation);
    }
    return mt_target_fail(target, "its tables keep changing");
}
