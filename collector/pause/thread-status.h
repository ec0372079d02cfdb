/* What /proc says of how a thread sleeps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros if it cannot be read. */
typedef struct {
    bool is_asleep;
    bool has_filter;         /* Of seccomp. */
    uint64_t switches;       /* How often it has gone to sleep or stopped. */
    uint64_t caught_signals; /* Bit 0 is for signal 1. */
} MtThreadStatus;

MtThreadStatus mt_thread_status_read(uint32_t tid);

/* When the thread last ran, by its CPU's own clock. All zeros without CONFIG_SCHED_DEBUG. */
typedef struct {
    uint64_t ms;
    uint64_t migrations;
} MtLastRun;

MtLastRun mt_last_run_read(uint32_t tid);

/* The least time that can have passed between the two. */
uint64_t mt_last_run_elapsed_us(MtLastRun earlier, MtLastRun later);
