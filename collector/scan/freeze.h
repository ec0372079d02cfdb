/* Stops every thread of a process for a moment.
 *
 * A child of the collector does the stopping, because the kernel lets the threads go, with their
 * signals intact, whenever that child ends. Its own timer ends it, so nothing that happens to the
 * collector can leave a program stopped past its budget. */
#pragma once

#include "collector/base/budget.h"
#include "collector/scan/deadline.h"
#include "collector/scan/registers.h"

typedef struct {
    MtDeadline *deadline;
    pid_t keeper;
    MT_ARRAY(MtThreadRegisters) threads;
} MtFreeze;

/* `freeze` starts as zeros, but for the deadline. Returns 0, -ETIMEDOUT, or the negative errno of
 * ptrace's refusal. */
int mt_freeze(MtFreeze *freeze, uint32_t pid, unsigned limit_ms);

/* Returns whether the threads stayed stopped until now. The registers remain. */
bool mt_thaw(MtFreeze *freeze);
