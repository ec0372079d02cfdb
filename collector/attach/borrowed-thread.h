/* Makes system calls in a stopped process, with one of its threads. It is for the keeper.
 *
 * The thread has every signal blocked meanwhile, and is given back as it was stopped, with any call
 * that it was in. It finds its way back by itself if the keeper dies: see stub.h. */
#pragma once

#include "collector/attach/machine.h"
#include "collector/attach/target.h"
#include "collector/pause/keeper.h"

enum { MT_MAX_STUB_PLACES = 16 };

/* Unused bytes after the code in the last page of a file's code, where a stub can go. */
typedef struct {
    unsigned count;
    uintptr_t addresses[MT_MAX_STUB_PLACES];
} MtStubPlaces;

/* The process need not be stopped for this. */
bool mt_stub_places_find(MtTarget *target, MtStubPlaces *out);

typedef struct {
    MtTarget *target;
    MtTracee *tracee;
    MtMachine original;
    uintptr_t frame;
    uintptr_t stub;
    size_t stub_bytes;
    uint8_t covered[MT_MAX_STUB_BYTES]; /* What the stub has replaced. */
    bool has_blocked_signals;
    bool owes_stop; /* A SIGSTOP has been held back. */
    bool is_lost;   /* It has ended, or does not come to a stop. */
} MtBorrowedThread;

/* Returns 0, -EAGAIN if no thread can be had just now, or another negative errno. A failure sets
 * the target's problem, and leaves nothing to give back. */
int mt_thread_borrow(MtTarget *target, const MtTracees *tracees, const MtStubPlaces *places,
                     MtBorrowedThread *out);

/* Returns the result or a negative errno. The call must not wait. */
long mt_thread_call(MtBorrowedThread *thread, long number, const long arguments[MT_CALL_ARGUMENTS]);

void mt_thread_give_back(MtBorrowedThread *thread);
