/* Keeps a scan within its time, and lets the rest of the collector work while it runs. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the event loop lends to a scan of `pid`. It must read the rings, and must neither end a
 * process's record nor start another scan. */
typedef void MtMeanwhile(void *context, uint32_t pid);

/* All zeros has no limit, and does no other work. */
typedef struct {
    uint64_t at_us; /* 0: no limit. */
    MtMeanwhile *meanwhile;
    void *context;
    uint32_t pid;
    uint64_t worked_us; /* When `meanwhile` last returned. */
} MtDeadline;

uint64_t mt_deadline_now_us(void);

/* Call it every millisecond or so. It calls `meanwhile` when that is due, so no pointer into a
 * process's tables survives it. Returns false once the time is up. */
bool mt_deadline_check(MtDeadline *deadline);

/* The same, for a loop of tiny steps. */
static inline bool mt_deadline_step(MtDeadline *deadline, uint32_t step)
{
    return step % 8192 || mt_deadline_check(deadline);
}
