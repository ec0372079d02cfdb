#include "collector/model/ledger.h"

/* Books a change for a kind that is not heap. Returns false if it has booked all of it. */
static bool add_other_kind(MtProcess *process, MtSite *site, int64_t bytes, int32_t blocks)
{
    const MtSiteKindInfo *kind = mt_site_kind(site->kind);
    if (kind->adds_to_heap)
        return true;
    process->mapped_bytes += kind->is_mapped ? (uint64_t)bytes : 0;
    mt_site_count_live(site, kind->counts_blocks ? (uint32_t)blocks : 0);
    return false;
}

void mt_ledger_add_live(MtProcess *process, MtSite *site, size_t bytes, uint32_t blocks)
{
    site->live_bytes += bytes;
    if (__builtin_expect(site->kind != MT_SITE_HEAP, 0) &&
        !add_other_kind(process, site, (int64_t)bytes, (int32_t)blocks))
        return;
    mt_site_count_live(site, blocks);
    process->heap_bytes += bytes;
    mt_ledger_note_high(process);
}

void mt_ledger_allocate(MtProcess *process, const MtBlock *block)
{
    uint32_t id = mt_birth_site(block->birth);
    MtShare share = mt_share(process, &process->sites.all.items[id], block);
    mt_events_add(&process->model->events, process->serial, MT_EVENT_ALLOCATE, id, block->size, 0,
                  share.weight);
    MtSite *site = mt_ledger_open_site(process, id);
    site->allocations += share.blocks;
    site->uncounted_blocks += share.blocks;
    site->allocated_bytes += share.bytes;
    mt_ledger_add_live(process, site, share.bytes, share.blocks);
}

void mt_ledger_inherit(MtProcess *process, uint32_t id, size_t bytes, uint32_t blocks)
{
    mt_events_add(&process->model->events, process->serial, MT_EVENT_INHERIT, id, bytes, blocks, 0);
    mt_ledger_add_live(process, mt_ledger_open_site(process, id), bytes, blocks);
}

void mt_ledger_release(MtProcess *process, const MtBlock *block)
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
    site->uncounted_blocks -= share.blocks;
    site->live_bytes -= share.bytes;
    if (is_heap || add_other_kind(process, site, -(int64_t)share.bytes, -(int32_t)share.blocks)) {
        mt_site_count_live(site, -share.blocks);
        process->heap_bytes -= share.bytes;
    }
    if (is_temporary) {
        site->temporary += share.blocks;
        thread->last_allocation = 0;
    }
}
