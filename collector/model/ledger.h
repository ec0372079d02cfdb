/* Books each allocation and release: in the totals, and as an event. */
#pragma once

#include "collector/base/clock.h"
#include "collector/model/model.h"
#include "collector/model/sampling.h"

/* Call before a site changes. Once is enough for as long as the process's moment is the same. */
static inline MtSite *mt_ledger_open_site(MtProcess *process, uint32_t id)
{
    MtSite *site = &process->sites.all.items[id];
    site->bytes_at_peak = mt_site_bytes_at_peak(site, process->peak_bytes);
    site->saved_at_peak = (size_t)process->peak_bytes;
    mt_process_mark_changed(process, &site->epoch);
    mt_growth_before_change(&process->growth, site);
    return site;
}

/* Call after the heap has grown. */
static inline void mt_ledger_note_high(MtProcess *process)
{
    if (process->heap_bytes <= process->recent_max_bytes)
        return;
    process->recent_max_bytes = process->heap_bytes;
    if (process->heap_bytes > process->peak_bytes) {
        process->peak_bytes = process->heap_bytes;
        process->peak_tick = mt_clock.tick;
        mt_mark_changed(&process->peak_epoch);
        mt_process_next_moment(process);
    }
}

/* Adds to what an open site holds, without an event. */
void mt_ledger_add_live(MtProcess *process, MtSite *site, size_t bytes, uint32_t blocks);

/* `block` is a heap block, or a mapping or a piece of one. */
void mt_ledger_allocate(MtProcess *process, const MtBlock *block);
void mt_ledger_release(MtProcess *process, const MtBlock *block);

void mt_ledger_inherit(MtProcess *process, uint32_t id, size_t bytes, uint32_t blocks);
