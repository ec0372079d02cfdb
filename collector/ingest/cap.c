#include "collector/ingest/cap.h"

#include "collector/base/notices.h"
#include "collector/model/forks.h"
#include "collector/model/ledger.h"

enum { MIN_THINNED_BLOCKS = 2048, MIN_QUOTA = 8, RETRY_MS = 10000 };

typedef struct {
    MtProcess *process;
    uint32_t quota; /* The most blocks that a site is to keep. */
} Thinning;

static uint32_t blocks_kept(const MtProcess *process, const MtSite *site)
{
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

/* The largest that halves the table, or 0 if the blocks are spread over too many sites. */
static uint32_t find_quota(const MtProcess *process)
{
    uint64_t wanted = blocks_within(process, UINT32_MAX) / 2;
    uint32_t quota = process->running->blocks.count / 2;
    while (quota >= MIN_QUOTA && blocks_within(process, quota) > wanted)
        quota /= 2;
    return quota >= MIN_QUOTA && wanted ? quota : 0;
}

static uint8_t new_sampling(const Thinning *thinning, const MtSite *site)
{
    if (blocks_kept(thinning->process, site) <= thinning->quota)
        return site->sampling;
    uint8_t sampling =
        mt_sampling_for_quota((uint64_t)site->live_bytes + site->live_blocks, thinning->quota);
    return sampling > site->sampling ? sampling : site->sampling;
}

static bool survives(const MtBlock *block, void *context)
{
    const Thinning *thinning = context;
    const MtSite *site = &thinning->process->sites.all.items[mt_birth_site(block->birth)];
    return mt_sampling_keeps(thinning->process, site->sampling, new_sampling(thinning, site),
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
        site->live_bytes = site->live_blocks = 0;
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

static bool thin(MtProcess *process)
{
    MtRunning *running = process->running;
    Thinning thinning = { process, find_quota(process) };
    if (!thinning.quota)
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
    for (uint32_t i = 0; i < running->blocks.capacity; i++)
        count_again(process, &running->blocks.slots[i]);
    for (uint32_t i = 0; i < running->writers.count; i++)
        count_again(process, &running->writers.items[i].resizing);
    mt_notice("the collector has reached its memory limit of %zu KiB, and keeps only a sample of "
              "the blocks of %s's busiest stacks; MEMTRACE_MEMORY raises the limit",
              mt_budget_limit() / 1024, process->identity.name);
    return true;
}

/* Returns the process, or NULL if there was nothing to gain. */
static MtProcess *thin_largest(MtModel *model)
{
    MtProcess *largest = NULL;
    for (MtProcess *process = model->processes; process; process = process->next) {
        if (process->running && process->running->blocks.count >= MIN_THINNED_BLOCKS &&
            (!largest || process->running->blocks.count > largest->running->blocks.count))
            largest = process;
    }
    if (!largest || mt_clock.now_ms < model->next_thinning_ms)
        return NULL;
    if (thin(largest))
        return largest;
    model->next_thinning_ms = mt_clock.now_ms + RETRY_MS;
    return NULL;
}

/* A scan needs every block, which is not given up for a small gain. */
static bool tables_are_large(const MtModel *model, size_t growth_bytes)
{
    size_t bytes = growth_bytes;
    for (const MtProcess *process = model->processes; process; process = process->next)
        bytes += process->running ? process->running->blocks.capacity * sizeof(MtBlock) : 0;
    return bytes > mt_budget_limit() / 4;
}

void mt_cap_make_room(MtProcess *process)
{
    size_t growth_bytes = mt_blocks_growth_bytes(&process->running->blocks);
    if (mt_budget_used() + growth_bytes <= mt_budget_limit() / 4 * 3 ||
        !tables_are_large(process->model, growth_bytes))
        return;
    MtProcess *thinned = thin_largest(process->model);
    if (thinned && thinned != process)
        mt_blocks_fit(&thinned->running->blocks);
}

void mt_cap_tend(MtModel *model)
{
    if (mt_budget_used() <= mt_budget_limit() / 8 * 7)
        return;
    for (MtProcess *process = model->processes; process; process = process->next) {
        if (process->running)
            mt_blocks_fit(&process->running->blocks);
    }
    if (mt_budget_used() > mt_budget_limit() / 8 * 7 && tables_are_large(model, 0))
        thin_largest(model);
}
