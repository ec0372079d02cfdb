/* The time, and the counter that tells which changes have been sent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t now_ms; /* Since the collector started, as of the latest mt_clock_update(). */
    uint64_t tick;   /* What events are stamped with. It follows `now_ms` in steps. */
    /* Rises each time the stream is flushed. Everything that is sent remembers the epoch of its
     * latest change, so a receiver that has fallen behind can be sent only what it lacks. */
    uint32_t epoch;
} MtClock;

enum { MT_TICK_STEP_MS = 10 };

extern MtClock mt_clock;

void mt_clock_update(void);
uint64_t mt_clock_wall_ms(void);

static inline void mt_mark_changed(uint32_t *epoch)
{
    *epoch = mt_clock.epoch;
}

/* Whether a thing has changed since the stream was last flushed. */
static inline bool mt_is_unsent(uint32_t epoch)
{
    return epoch == mt_clock.epoch;
}
