#include "collector/base/clock.h"

#include <time.h>

MtClock mt_clock = { .now_ms = 1, .tick = 1, .epoch = 1 };

static uint64_t read_ms(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000 + (uint32_t)time.tv_nsec / 1000000;
}

void mt_clock_update(void)
{
    static uint64_t origin_ms;
    uint64_t now_ms = read_ms(CLOCK_MONOTONIC);
    if (!origin_ms)
        origin_ms = now_ms - 1;
    mt_clock.now_ms = now_ms - origin_ms;
    if (mt_clock.now_ms >= mt_clock.tick + MT_TICK_STEP_MS)
        mt_clock.tick = mt_clock.now_ms;
}

uint64_t mt_clock_wall_ms(void)
{
    return read_ms(CLOCK_REALTIME);
}
