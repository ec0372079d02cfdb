#include "collector/ingest/cap.h"

#include "collector/base/notices.h"
#include "collector/ingest/thinning.h"
#include "collector/model/groups.h"
#include "collector/model/model.h"

enum {
    /* Fewer blocks are sampled only if memory has been refused. */
    MIN_THINNED_BLOCKS = 2048,
    LEAST_THINNED_BLOCKS = 64,
    NOTABLE_TABLE_BYTES = 96 << 10,
    RETRY_MS = 100,
    NEWCOMER_BYTES = 16 << 10,
};

static MtProcess *find_largest_table(const MtModel *model, size_t *all_bytes)
{
    MtProcess *largest = NULL;
    *all_bytes = 0;
    MT_FOR_EACH_RUNNING (process, model) {
        size_t bytes = mt_blocks_bytes(&process->running->blocks);
        *all_bytes += bytes;
        if (!largest || bytes > mt_blocks_bytes(&largest->running->blocks))
            largest = process;
    }
    return largest;
}

/* Exact totals are not given up for a small gain. */
static MtProcess *choose_for_sampling(const MtModel *model)
{
    size_t bytes;
    MtProcess *largest = find_largest_table(model, &bytes);
    return bytes > mt_budget_target() / 4 && bytes > NOTABLE_TABLE_BYTES &&
                   largest->running->blocks.count >= MIN_THINNED_BLOCKS
               ? largest
               : NULL;
}

bool mt_cap_will_sample(const MtProcess *process)
{
    return !process->sample_bytes && mt_budget_used() > mt_budget_target() / 4 * 3 &&
           choose_for_sampling(process->model) == process;
}

static bool sample(MtProcess *process)
{
    mt_cap_limit_stacks(process->model);
    if (mt_groups_unlist(process))
        return true;
    if (!mt_thin_blocks(process))
        return false;
    if (mt_budget_is_squeezed())
        mt_notice("memory is running out, so the collector has given some back and keeps only a "
                  "sample of the blocks of %s's busiest stacks",
                  process->identity.name);
    else
        mt_notice("the collector has reached its memory limit, and keeps only a sample of the "
                  "blocks of %s's busiest stacks; MEMTRACE_MEMORY raises the limit",
                  process->identity.name);
    return true;
}

void mt_cap_make_room(MtModel *model)
{
    if (mt_budget_used() <= mt_budget_target() || mt_clock.now_ms < model->next_thinning_ms)
        return;
    const size_t before_bytes = mt_budget_used();
    MT_FOR_EACH_RUNNING (process, model) {
        if (mt_blocks_are_untidy(&process->running->blocks))
            mt_blocks_tidy(&process->running->blocks);
    }
    /* A scan would have to start again. */
    for (MtProcess *process; mt_budget_used() > mt_budget_target() &&
                             (process = choose_for_sampling(model)) &&
                             !process->running->is_scanned && sample(process);) {
    }
    if (mt_budget_used() < before_bytes)
        mt_budget_trim();
    if (mt_budget_used() > mt_budget_target())
        model->next_thinning_ms = mt_clock.now_ms + RETRY_MS;
}

bool mt_cap_force_room(MtModel *model)
{
    size_t bytes;
    MtProcess *largest = find_largest_table(model, &bytes);
    if (!largest)
        return false;
    MtBlocks *blocks = &largest->running->blocks;
    uint32_t count = blocks->count;
    bytes = mt_blocks_bytes(blocks);
    if (mt_blocks_are_untidy(blocks))
        mt_blocks_tidy(blocks);
    return mt_blocks_bytes(blocks) < bytes / 8 * 7 ||
           (count >= LEAST_THINNED_BLOCKS && sample(largest) && blocks->count < count);
}

void mt_cap_make_room_for_newcomer(MtProcess *process)
{
    if (!process->sites.all.count && mt_budget_used() + NEWCOMER_BYTES > mt_budget_limit())
        mt_cap_force_room(process->model);
}

/* What a process's stacks and sites take, without the slack of their arrays. */
static size_t count_stack_bytes(const MtProcess *process)
{
    const size_t index_bytes = 2 * sizeof(uint32_t);
    size_t nodes = process->running ? process->running->nodes.count : 0;
    return process->sites.all.count * (sizeof(MtSite) + index_bytes) +
           nodes * (sizeof(MtShimNode) + sizeof(MtStackNode) + index_bytes);
}

/* Whole stacks may take a third of the target, or more while a third of it is free. If they matter
 * at all, they stop before any block is given up. Each shorter length then gets a twelfth. */
static MtCut choose_cut(MtModel *model, size_t stack_bytes)
{
    const size_t twelfth = mt_budget_target() / 12 + 1;
    const size_t used = mt_budget_used() / twelfth;
    const size_t stacks = stack_bytes / twelfth;
    if (used < 6)
        model->whole_stack_bytes = 0;
    if (!model->whole_stack_bytes && ((used >= 8 && stacks >= 4) || (used >= 11 && stacks >= 1)))
        model->whole_stack_bytes = stack_bytes;
    if (!model->whole_stack_bytes)
        return MT_CUT_NOTHING;
    size_t steps = stack_bytes > model->whole_stack_bytes
                       ? (stack_bytes - model->whole_stack_bytes) / twelfth
                       : 0;
    return steps < MT_CUT_TO_ONE - MT_CUT_TO_MANY ? (MtCut)(MT_CUT_TO_MANY + steps) : MT_CUT_TO_ONE;
}

void mt_cap_limit_stacks(MtModel *model)
{
    size_t all_bytes = 0;
    size_t most_bytes = 0;
    for (const MtProcess *process = model->processes; process; process = process->next) {
        size_t bytes = count_stack_bytes(process);
        all_bytes += bytes;
        most_bytes = process->running && bytes > most_bytes ? bytes : most_bytes;
    }
    MtCut cut = choose_cut(model, all_bytes);
    MT_FOR_EACH_RUNNING (process, model) {
        /* One process's many stacks are no reason to cut another's few. */
        bool is_modest = count_stack_bytes(process) < most_bytes / 4;
        uint32_t wanted = is_modest && mt_cap_has_room_for_stacks() ? MT_CUT_NOTHING : cut;
        _Atomic uint32_t *told = &process->running->reader.ring->cut;
        if (atomic_load_explicit(told, memory_order_relaxed) != wanted)
            atomic_store_explicit(told, wanted, memory_order_relaxed);
    }
}

uint32_t mt_cap_note_cut(MtProcess *process)
{
    uint32_t node = mt_stacks_marker(&process->model->stacks, 0, MT_MARKER_TABLE_FULL);
    if (!(process->flags & MT_PROCESS_FLAG_CUT_STACKS)) {
        process->flags |= MT_PROCESS_FLAG_CUT_STACKS;
        mt_process_mark_changed(process, &process->identity_epoch);
        /* There may be no room for it by the time that it is needed. */
        mt_process_site(process, node, 0, MT_SITE_HEAP);
    }
    return node;
}

uint32_t mt_cap_site(MtProcess *process, uint32_t node, uint16_t thread, MtSiteKind kind)
{
    uint32_t site = mt_cap_has_room_for_stacks()
                        ? mt_process_site(process, node, thread, kind)
                        : mt_sites_find(&process->sites, node, thread, kind);
    return site != MT_NO_SITE ? site : mt_process_site(process, mt_cap_note_cut(process), 0, kind);
}
