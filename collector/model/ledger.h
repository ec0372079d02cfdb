/* Books each allocation and release: in the totals, and as an event. */
#pragma once

#include "collector/base/clock.h"
#include "collector/model/model.h"
#include "collector/model/sampling.h"

static inline MtSite *mt_ledger_open_site(MtProcess *process, uint32_t id)
{
    MtSite *site = &process->sites.all.items[id];
    site->bytes_at_peak = mt_site_bytes_at_peak(site, process->peak_bytes);
    site->saved_at_peak = (size_t)process->peak_bytes;
    mt_process_mark_changed(process, &site->epoch);
    mt_growth_before_change(&process->growth, site);
    return site;
}

/* Books a change for a kind that is not heap. Returns false if it has booked all of it. */
static inline bool mt_ledger_add_other_kind(MtProcess *process, MtSite *site, int64_t bytes,
                                            int32_t blocks)
{
    const MtSiteKindInfo *kind = mt_site_kind(site->kind);
    if (kind->adds_to_heap)
        return true;
    process->mapped_bytes += kind->is_mapped ? (uint64_t)bytes : 0;
    site->live_blocks += kind->counts_blocks ? (uint32_t)blocks : 0;
    return false;
}

static inline void mt_ledger_add_live(MtProcess *process, MtSite *site, size_t bytes,
                                      uint32_t blocks)
{
    site->live_bytes += bytes;
    if (__builtin_expect(site->kind != MT_SITE_HEAP, 0) &&
        !mt_ledger_add_other_kind(process, site, (int64_t)bytes, (int32_t)blocks))
        return;
    site->live_blocks += blocks;
    process->heap_bytes += bytes;
    if (process->heap_bytes <= process->recent_max_bytes)
        return;
    process->recent_max_bytes = process->heap_bytes;
    if (process->heap_bytes > process->peak_bytes) {
        process->peak_bytes = process->heap_bytes;
        process->peak_tick = mt_clock.tick;
        mt_mark_changed(&process->peak_epoch);
    }
}

/* `block` is a heap block or a mapping. */
MT_HOT void mt_ledger_allocate(MtProcess *process, const MtBlock *block)
{
    uint32_t id = mt_birth_site(block->birth);
    MtShare share = mt_share(process, &process->sites.all.items[id], block);
    mt_events_add(&process->model->events, process->serial, MT_EVENT_ALLOCATE, id, block->size, 0,
                  share.weight);
    MtSite *site = mt_ledger_open_site(process, id);
    site->allocations += share.blocks;
    site->unfreed += share.blocks;
    site->allocated_bytes += share.bytes;
    mt_ledger_add_live(process, site, share.bytes, share.blocks);
}

static inline void mt_ledger_inherit(MtProcess *process, uint32_t id, size_t bytes, uint32_t blocks)
{
    mt_events_add(&process->model->events, process->serial, MT_EVENT_INHERIT, id, bytes, blocks, 0);
    mt_ledger_add_live(process, mt_ledger_open_site(process, id), bytes, blocks);
}

/* `block` is a heap block or a piece of a mapping. */
MT_HOT void mt_ledger_release(MtProcess *process, const MtBlock *block)
{
    uint32_t id = mt_birth_site(block->birth);
    MtSite *site = &process->sites.all.items[id];
    MtThreadEntry *thread = &process->threads.items[site->thread];
    MtShare share = mt_share(process, site, block);
    bool is_heap = site->kind == MT_SITE_HEAP;
    bool is_temporary = is_heap && thread->last_allocation == block->address;
    uint64_t born = mt_birth_tick(block->birth);
    if (born == MT_TICK_INHERITED)
        mt_events_add(&process->model->events, process->serial, MT_EVENT_FREE_INHERITED, id,
                      block->size, 0, share.weight);
    else
        mt_events_add(&process->model->events, process->serial,
                      is_temporary ? MT_EVENT_FREE_TEMPORARY : MT_EVENT_FREE, id, block->size,
                      mt_clock.tick - born, share.weight);

    mt_ledger_open_site(process, id);
    site->unfreed -= share.blocks;
    site->live_bytes -= share.bytes;
    if (is_heap ||
        mt_ledger_add_other_kind(process, site, -(int64_t)share.bytes, -(int32_t)share.blocks)) {
        site->live_blocks -= share.blocks;
        process->heap_bytes -= share.bytes;
    }
    if (is_temporary) {
        site->temporary += share.blocks;
        thread->last_allocation = 0;
    }
}
