#include "collector/ingest/cap.h"

#include "collector/base/notices.h"
#include "collector/model/forks.h"
#include "collector/model/ledger.h"

enum { MIN_THINNED_BLOCKS = 2048, MIN_QUOTA = 8, RETRY_MS = 10000 };
enum { ONE_BLOCK = 256 }; /* For sums over sites that each keep a fraction of a block. */

typedef struct {
    MtProcess *process;
    uint32_t quota;   /* The most blocks that a site is to keep, or 0. */
    uint8_t sampling; /* Without a quota, the rate for every site. */
} Thinning;

static bool has_blocks_in_table(const MtSite *site)
{
    return site->live_blocks && (site->kind == MT_SITE_HEAP || site->kind == MT_SITE_POOL);
}

static uint32_t blocks_kept(const MtProcess *process, const MtSite *site)
{
    if (!has_blocks_in_table(site))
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

/* The largest that halves the table, or 0 if the blocks are spread over too many sites. */
static uint32_t find_quota(const MtProcess *process)
{
    uint32_t half = process->running->blocks.count / 2;
    uint64_t all = blocks_within(process, UINT32_MAX);
    uint32_t quota = half;
    while (quota >= MIN_QUOTA && blocks_within(process, quota) + half > all)
        quota /= 2;
    return quota >= MIN_QUOTA ? quota : 0;
}

/* The densest rate that halves the table if every site has it, or 0 if none does. */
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
            if (has_blocks_in_table(site))
                kept += samples < all ? samples : all;
        }
        if (kept / ONE_BLOCK <= process->running->blocks.count / 2)
            return shift;
    }
    return 0;
}

static uint8_t new_sampling(const Thinning *thinning, const MtSite *site)
{
    if (!thinning->quota && has_blocks_in_table(site) && thinning->sampling > site->sampling)
        return thinning->sampling;
    if (!thinning->quota || blocks_kept(thinning->process, site) <= thinning->quota)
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
    Thinning thinning = { process, find_quota(process), 0 };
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

/* The smaller table is needed beside the old one. A refusal would be reported as a loss. */
static void fit(MtBlocks *blocks)
{
    if (mt_budget_used() + (size_t)blocks->count * 3 * sizeof(MtBlock) <= mt_budget_limit())
        mt_blocks_fit(blocks);
}

void mt_cap_make_room(MtProcess *process)
{
    size_t growth_bytes = mt_blocks_growth_bytes(&process->running->blocks);
    size_t wanted_bytes = mt_budget_used() + growth_bytes;
    if (wanted_bytes <= mt_budget_limit() / 4 * 3 ||
        (wanted_bytes <= mt_budget_limit() && !tables_are_large(process->model, growth_bytes)))
        return;
    MtProcess *thinned = thin_largest(process->model);
    if (thinned && thinned != process)
        fit(&thinned->running->blocks);
}

/* What stacks and sites take, without the slack of their arrays, which grow in leaps. */
static size_t stack_bytes(const MtModel *model)
{
    const size_t index_bytes = 2 * sizeof(uint32_t);
    size_t bytes = mt_stacks_count(&model->stacks) * (sizeof(MtStackNode) + index_bytes);
    for (const MtProcess *process = model->processes; process; process = process->next) {
        bytes += process->sites.all.count * (sizeof(MtSite) + index_bytes);
        bytes += process->running ? process->running->nodes.count * sizeof(MtShimNode) : 0;
    }
    return bytes;
}

void mt_cap_limit_stacks(MtModel *model)
{
    /* Whole stacks may take 4 sixteenths of the limit, and each shorter length one more. They may
     * go beyond that while half of the memory is free. */
    size_t sixteenths = mt_budget_used() > mt_budget_limit() / 2
                            ? stack_bytes(model) / (mt_budget_limit() / 16 + 1)
                            : 0;
    size_t steps = sixteenths > 3 ? sixteenths - 3 : 0;
    MT_FOR_EACH_RUNNING (process, model) {
        _Atomic uint32_t *cut = &process->running->reader.ring->cut;
        uint32_t wanted = steps < MT_CUT_TO_ONE ? (uint32_t)steps : MT_CUT_TO_ONE;
        if (atomic_load_explicit(cut, memory_order_relaxed) < wanted)
            atomic_store_explicit(cut, wanted, memory_order_relaxed);
    }
}

static uint32_t last_resort(MtProcess *process)
{
    uint32_t node = mt_stacks_marker(&process->model->stacks, 0, MT_MARKER_TABLE_FULL);
    return mt_process_site(process, node, 0, MT_SITE_HEAP);
}

void mt_cap_note_cut(MtProcess *process)
{
    if (process->flags & MT_PROCESS_FLAG_CUT_STACKS)
        return;
    process->flags |= MT_PROCESS_FLAG_CUT_STACKS;
    mt_process_mark_changed(process, &process->identity_epoch);
    last_resort(process); /* There may be no room for it by the time that it is needed. */
}

uint32_t mt_cap_site(MtProcess *process, uint32_t node, uint16_t thread, MtSiteKind kind)
{
    uint32_t site = mt_process_site(process, node, thread, kind);
    if (site != MT_NO_SITE || kind != MT_SITE_HEAP)
        return site;
    mt_cap_note_cut(process);
    return last_resort(process);
}

void mt_cap_tend(MtModel *model)
{
    mt_cap_limit_stacks(model);
    if (mt_budget_used() <= mt_budget_limit() / 8 * 7)
        return;
    for (MtProcess *process = model->processes; process; process = process->next) {
        if (process->running)
            fit(&process->running->blocks);
    }
    if (mt_budget_used() > mt_budget_limit() / 8 * 7 && tables_are_large(model, 0))
        thin_largest(model);
}
