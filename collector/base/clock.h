/* The collector's two measures of "when". */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t now_ms; /* Since the collector started, as of the latest mt_clock_update(). */
    uint64_t tick;   /* What events are stamped with. It follows `now_ms` in steps. */
    /* Rises whenever something is sent. What changes is stamped with it, which tells later what a
     * given viewer has not seen. */
    uint32_t epoch;
} MtClock;

enum { MT_TICK_STEP_MS = 10 };

extern MtClock mt_clock;

void mt_clock_update(void);
uint64_t mt_clock_wall_ms(void);
