/* A system call that failed with EINTR because its thread was stopped under ptrace. The kernel
 * restarts most calls by itself, but not epoll_wait, sigtimedwait, semop, or those on a socket with
 * a timeout. Each change here is one write that leaves the thread fit to run, and none touches an
 * argument, so the tracer may die at any moment. */
#pragma once

#include "collector/pause/registers.h"

#include <stdbool.h>

enum { MT_CALL_ARGUMENTS = 6 };

typedef struct {
    pid_t tid;
    bool is_own_abi; /* Otherwise the collector's SYS_* do not apply, nor do the arguments. */
    long number;
    unsigned long arguments[MT_CALL_ARGUMENTS];
    uint64_t pc; /* After the instruction that made the call; only on ARM. */
} MtCall;

/* What is known of a thread from before its stop. Only ARM needs it. */
typedef struct {
    bool may_follow_handler; /* It could be returning to the call from a signal handler. */
    bool has_first_argument;
    unsigned long first_argument;
} MtCallHints;

/* For a thread that is asleep, on a kernel that will hide the argument at the stop. */
bool mt_call_peek_first_argument(uint32_t tid, unsigned long *out);

/* Returns false unless the thread is leaving a call with EINTR, and that call may be repeated. */
bool mt_call_find(const MtThreadRegisters *registers, const MtCallHints *hints, MtCall *out);

/* Makes the thread repeat the call when it runs again. */
void mt_call_restart(const MtCall *call);

/* For a restarted call whose thread is about to run a signal handler: it gets its EINTR. */
void mt_call_yield_to_handler(const MtCall *call);

/* Makes the call return 0 or a negative errno instead. */
void mt_call_finish(const MtCall *call, int result);

/* Keeps a sleep that the stop has interrupted from going on by restart_syscall. It starts again
 * with its whole timeout, or on ARM fails with EINTR. */
void mt_call_avoid_resuming(const MtThreadRegisters *registers);

/* Only on ARM: whether the instruction of this length at `address` makes a call. */
bool mt_call_is_at(pid_t tid, uintptr_t address, unsigned bytes, bool is_wide);
