/* Whether the leaks of a process that has ended are known. The collector asks when it merges
 * processes, and the viewer for all others. */
#pragma once

#include "common/format.h"

#include <stdbool.h>

enum {
    /* A forked child that calls exec sooner is not scanned, since most children are forked for
     * nothing else. */
    MT_BRIEF_FORK_MS = 1000,
    /* The collector learns of an exec or a death only afterwards. */
    MT_END_DELAY_TICKS = 4 * MT_TICKS_PER_SECOND,
};

static inline bool mt_end_needs_scan(MtOrigin origin, MtEnd end, uint64_t life_ticks)
{
    return origin != MT_ORIGIN_FORK || end != MT_END_EXEC ||
           life_ticks >= MT_BRIEF_FORK_MS + MT_END_DELAY_TICKS;
}

/* An exec can fail and a service can ignore its stop, so the cause alone does not tell. */
static inline bool mt_scan_saw_end(uint64_t cause, uint64_t tick, uint64_t pause_us, MtEnd end,
                                   uint64_t end_tick)
{
    if (cause == MT_CAUSE_STOP)
        return (end == MT_END_SIGNAL || end == MT_END_VANISHED) &&
               end_tick < tick + pause_us / 1000 + MT_END_DELAY_TICKS;
    if (cause == MT_CAUSE_REQUEST)
        return end == MT_END_DETACHED && end_tick < tick + pause_us / 1000 + MT_END_DELAY_TICKS;
    return cause == MT_CAUSE_EXIT || (cause == MT_CAUSE_EXEC && end == MT_END_EXEC);
}
