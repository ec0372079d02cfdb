/* The threads of one process as viewers see them. Past the first few, a new thread continues the
 * entry of an exited one with the same name, so that short threads don't add up. */
#pragma once

#include "collector/base/budget.h"
#include "common/ring.h"

typedef struct {
    uintptr_t last_allocation; /* Freeing this one now would make it temporary. */
    uint32_t tid;              /* The latest. */
    uint32_t count;
    uint32_t epoch;
    uint32_t running;
    bool awaits_shim; /* Only samples have told of the latest so far. */
    char name[MT_MESSAGE_TEXT_BYTES];
} MtThreadEntry;

typedef MT_ARRAY(MtThreadEntry) MtThreads;

/* Each returns the thread's entry, or -1 past the memory limit. `name` may be unterminated. */
int mt_threads_start(MtThreads *threads, uint32_t tid, const char name[MT_MESSAGE_TEXT_BYTES]);
int mt_threads_rename(MtThreads *threads, uint16_t entry, const char name[MT_MESSAGE_TEXT_BYTES]);

void mt_threads_end(MtThreads *threads, uint16_t entry);

/* Makes entry 0 of a process that has none, for its first thread to continue. */
bool mt_threads_reserve_first(MtThreads *threads, uint32_t tid, const char *name);
