#include "collector/ingest/thinning.h"

#include "collector/model/forks.h"
#include "collector/model/groups.h"
#include "collector/model/ledger.h"

/* A page's index does not shrink with its blocks, so halving them would gain little. */
enum { KEPT_SHARE = 4, MIN_QUOTA = 8 };
enum { ONE_BLOCK = 256 }; /* For sums over sites that each keep a fraction of a block. */

typedef struct {
    MtProcess *process;
    uint32_t quota;            /* The most blocks that a site is to keep, or 0. */
    uint8_t sampling;          /* Without a quota, the rate for every site. */
    const MtSite *latest_site; /* Neighbours often share it. */
    uint8_t latest_sampling;
} Thinning;

static bool has_blocks_in_table(const MtProcess *process, const MtSite *site)
{
    return site->live_blocks && (site->kind == MT_SITE_HEAP || site->kind == MT_SITE_POOL) &&
           !(process->groups == MT_GROUPS_COUNTED && mt_site_is_group(process, site));
}

static uint32_t blocks_kept(const MtProcess *process, const MtSite *site)
{
    if (!has_blocks_in_table(process, site))
        return 0;
    size_t samples =
        site->sampling ? site->live_bytes / mt_sampling_gap(process, site->sampling) : SIZE_MAX;
    return samples < site->live_blocks ? (uint32_t)samples : site->live_blocks;
}

static uint64_t blocks_within(const MtProcess *process, uint32_t quota)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < process->sites.all.count; i++) {
        uint32_t kept = blocks_kept(process, &process->sites.all.items[i]);
        sum += kept < quota ? kept : quota;
    }
    return sum;
}

/* The largest that shrinks the table enough, or 0 if the blocks are spread over too many sites. */
static uint32_t find_quota(const MtProcess *process)
{
    uint32_t count = process->running->blocks.count;
    uint64_t all = blocks_within(process, UINT32_MAX);
    uint32_t quota = count / KEPT_SHARE;
    while (quota >= MIN_QUOTA && blocks_within(process, quota) + count / 2 > all)
        quota /= 2;
    return quota >= MIN_QUOTA ? quota : 0;
}

/* The densest rate that shrinks the table enough if every site has it, or 0 if none does. */
static uint8_t find_common_sampling(const MtProcess *process)
{
    for (uint8_t shift = MT_SAMPLED_BY_SHIM + 1; 1U << shift <= MT_MAX_SAMPLE_BYTES; shift++) {
        uint64_t kept = 0;
        for (uint32_t i = 0; i < process->sites.all.count; i++) {
            const MtSite *site = &process->sites.all.items[i];
            uint64_t bytes = (uint64_t)site->live_bytes + site->live_blocks;
            uint64_t samples =
                bytes * ONE_BLOCK >> (site->sampling > shift ? site->sampling : shift);
            uint64_t all = (uint64_t)site->live_blocks * ONE_BLOCK;
            if (has_blocks_in_table(process, site))
                kept += samples < all ? samples : all;
        }
        if (kept / ONE_BLOCK <= process->running->blocks.count / KEPT_SHARE)
            return shift;
    }
    return 0;
}

static uint8_t new_sampling(const Thinning *thinning, const MtSite *site)
{
    if (!thinning->quota && has_blocks_in_table(thinning->process, site) &&
        thinning->sampling > site->sampling)
        return thinning->sampling;
    if (!thinning->quota || blocks_kept(thinning->process, site) <= thinning->quota)
        return site->sampling;
    uint8_t sampling =
        mt_sampling_for_quota((uint64_t)site->live_bytes + site->live_blocks, thinning->quota);
    return sampling > site->sampling ? sampling : site->sampling;
}

static bool survives(const MtBlock *block, void *context)
{
    Thinning *thinning = context;
    const MtSite *site = &thinning->process->sites.all.items[mt_birth_site(block->birth)];
    if (site != thinning->latest_site) {
        thinning->latest_site = site;
        thinning->latest_sampling = new_sampling(thinning, site);
    }
    return mt_sampling_keeps(thinning->process, site->sampling, thinning->latest_sampling,
                             block->size);
}

/* Starts each sampled site from nothing, at its new rate. */
static void empty_sampled_sites(const Thinning *thinning)
{
    MtProcess *process = thinning->process;
    for (uint32_t id = 0; id < process->sites.all.count; id++) {
        uint8_t sampling = new_sampling(thinning, &process->sites.all.items[id]);
        if (!sampling)
            continue;
        MtSite *site = mt_ledger_open_site(process, id);
        site->sampling = sampling;
        process->heap_bytes -= mt_site_kind(site->kind)->adds_to_heap ? site->live_bytes : 0;
        site->live_bytes = 0;
        mt_site_count_live(site, -site->live_blocks);
        mt_process_note_cap(process, sampling);
    }
}

static void count_again(MtProcess *process, const MtBlock *block)
{
    uint32_t id = mt_birth_site(block->birth);
    if (!block->address || !process->sites.all.items[id].sampling)
        return;
    MtSite *site = mt_ledger_open_site(process, id);
    MtShare share = mt_share(process, site, block);
    mt_ledger_add_live(process, site, share.bytes, share.blocks);
}

static bool count_entry_again(const MtEntry *entry, void *process)
{
    count_again(process, &entry->block);
    return true;
}

bool mt_thin_blocks(MtProcess *process)
{
    MtRunning *running = process->running;
    Thinning thinning = { .process = process, .quota = find_quota(process) };
    if (!thinning.quota && !(thinning.sampling = find_common_sampling(process)))
        return false;
    mt_forks_settle_all(process);
    /* No event says "this block now weighs more", so readers get new totals. */
    mt_events_start_gap(&process->model->events);
    mt_blocks_filter(&running->blocks, survives, &thinning);
    for (uint32_t i = 0; i < running->writers.count; i++) {
        MtBlock *resizing = &running->writers.items[i].resizing;
        if (resizing->address && !survives(resizing, &thinning))
            resizing->address = 0;
    }
    empty_sampled_sites(&thinning);
    mt_process_next_moment(process);
    mt_blocks_tidy(&running->blocks);
    mt_blocks_visit(&running->blocks, count_entry_again, process);
    for (uint32_t i = 0; i < running->writers.count; i++)
        count_again(process, &running->writers.items[i].resizing);
    running->thinnings++;
    return true;
}
