#include "collector/model/groups.h"

#include "collector/model/forks.h"
#include "collector/model/ledger.h"

uint32_t mt_groups_site(MtProcess *process, MtMarker root, uint32_t size_group, uint16_t module,
                        uintptr_t vtable)
{
    MtStacks *stacks = &process->model->stacks;
    uint32_t node = mt_stacks_marker(stacks, 0, root);
    node = node ? mt_stacks_intern(stacks, node, 0, MT_HOW_GROUP, size_group) : 0;
    node = node && module ? mt_stacks_intern(stacks, node, module, MT_HOW_GROUP, vtable) : node;
    mt_process_mark_changed(process, NULL);
    return node && mt_threads_reserve_first(&process->threads, process->pid, process->identity.name)
               ? mt_sites_intern(&process->sites, node, 0, MT_SITE_HEAP)
               : MT_NO_SITE;
}

bool mt_site_is_group(const MtProcess *process, const MtSite *site)
{
    return process->groups && site->node &&
           mt_stacks_node(&process->model->stacks, site->node)->how == MT_HOW_GROUP;
}

/* No event frees several blocks at once. */
static void release(MtProcess *process, uint32_t id, size_t bytes, uint32_t blocks)
{
    for (; blocks; blocks--) {
        const MtBlock block = { UINTPTR_MAX, bytes / blocks, mt_birth(id, MT_TICK_INHERITED) };
        mt_ledger_release(process, &block);
        bytes -= block.size;
    }
}

static void set_total(MtProcess *process, uint32_t id, size_t bytes, uint32_t blocks)
{
    const MtSite *site = &process->sites.all.items[id];
    const size_t freed_bytes = site->live_bytes > bytes ? site->live_bytes - bytes : 0;
    release(process, id, freed_bytes,
            site->live_blocks > blocks ? site->live_blocks - blocks : freed_bytes > 0);
    if (bytes > site->live_bytes || blocks > site->live_blocks)
        mt_ledger_inherit(process, id, bytes - site->live_bytes, blocks - site->live_blocks);
}

void mt_groups_set_totals(MtProcess *process, const MtTally *totals)
{
    for (uint32_t id = 0; id < process->sites.all.count; id++) {
        const MtTallyRow *row = mt_tally_find(totals, &(MtTallyRow){ .site = id });
        if (mt_site_is_group(process, &process->sites.all.items[id]))
            set_total(process, id, row ? (size_t)row->bytes : 0, row ? (uint32_t)row->blocks : 0);
    }
}

static bool has_stack(const MtBlock *block, void *context)
{
    const MtProcess *process = context;
    return !mt_site_is_group(process, &process->sites.all.items[mt_birth_site(block->birth)]);
}

bool mt_groups_unlist(MtProcess *process)
{
    if (process->groups != MT_GROUPS_LISTED)
        return false;
    mt_forks_copy_for_all(process);
    mt_blocks_filter(&process->running->blocks, has_stack, process);
    mt_blocks_tidy(&process->running->blocks);
    process->running->thinnings++;
    mt_groups_set_state(process, MT_GROUPS_COUNTED);
    return true;
}

void mt_groups_set_state(MtProcess *process, MtGroupState state)
{
    const bool was_awaited = process->groups == MT_GROUPS_AWAITED;
    process->groups = state;
    process->flags &= ~(uint32_t)MT_PROCESS_FLAG_NO_GROUPS;
    if (state == MT_GROUPS_UNSEEN)
        process->flags |= MT_PROCESS_FLAG_NO_GROUPS;
    mt_process_mark_changed(process, &process->identity_epoch);
    if (was_awaited)
        mt_growth_start(process);
}
