/* The child of the collector that stops a process's threads, and lets them go. */
#pragma once

#include "collector/pause/tracee.h"

#include <signal.h>

/* The keeper exits with status 0 only if it kept the threads stopped until it got this. */
enum { MT_KEEPER_RELEASE = SIGUSR2 };

typedef MT_ARRAY(MtTracee) MtTracees;

/* Runs in the keeper once every thread has stopped. Returns 0 or a negative errno. */
typedef int MtKeeperJob(void *context, const MtTracees *tracees);

typedef struct {
    uint32_t pid;
    unsigned limit_ms;
    const MtWaits *waits;
    bool only_ends_waits; /* It stops just the threads whose time is up, and does not keep them. */
    bool doubts_filters;  /* See mt_tracee_mind_filter(). */
    MtKeeperJob *job;     /* Or NULL. With one, no registers are sent. */
    void *job_context;
    /* Gets each thread's MtThreadRegisters. The last has no thread, and an errno as its size. */
    int registers_fd;
    int waits_fd; /* Gets an MtWait for each restarted call, at the end. Does not block. */
} MtKeeperOrder;

/* Call it in a new child, with every signal blocked. */
_Noreturn void mt_keeper_run(const MtKeeperOrder *order);
