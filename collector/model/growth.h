/* The history from which a viewer tells what grows in a process.
 *
 * For each interval it keeps what the sites held at the moment when the process held least. Blocks
 * that live briefly don't count then, and since it is one moment for all sites, their histories can
 * be added. A new low point touches no site: each saves its bytes when it first changes after one.
 */
#pragma once

#include "collector/model/series.h"

typedef struct MtProcess MtProcess;

typedef struct {
    uint32_t low_stamp; /* Rises at each new low point, from 1. */
    MtIntervals intervals;
    MtSeriesSet series;
} MtGrowth;

/* Call before a site's live bytes change. */
static inline void mt_growth_before_change(const MtGrowth *growth, MtSite *site)
{
    if (site->low_stamp != growth->low_stamp) {
        site->low_stamp = growth->low_stamp;
        site->low_bytes = site->live_bytes;
    }
}

/* Starts a history that has waited for the opening balance, which is then no part of it. */
void mt_growth_start(MtProcess *process);

/* Closes the intervals that have passed. Call it before applying new messages. */
void mt_growth_advance(MtProcess *process);

/* Call after applying this many messages. */
void mt_growth_add_work(MtProcess *process, uint32_t messages);

/* How much the process gained from its second interval to its last. */
uint64_t mt_growth_gain_bytes(const MtGrowth *growth);

void mt_growth_clear(MtGrowth *growth);
