#include "collector/model/forks.h"

#include "collector/model/groups.h"
#include "collector/model/ledger.h"

enum {
    SETTLE_AFTER_MS = 200,
    FORGET_AFTER_MS = 5000,
    MIN_LOG_LIMIT = 4096,
    MAX_PENDING_FORKS = 4096,
    SAMPLED_COPY_BLOCKS = 2048,
};

struct MtFork {
    MtFork *next;
    MtProcess *parent;
    MtProcess *child; /* NULL until claimed. */
    uint32_t id;
    uint64_t marked_ms;
    uint32_t log_start;
    bool has_copy;
    bool is_lossy;
    bool lists_groups;
    uint8_t sampling; /* The least that the copy has, if a whole one did not fit. */
    MtBlocks blocks;  /* These three refer to the parent's sites. */
    MtRanges mappings;
    MtBlocks descriptors;
};

static void update_logging(MtProcess *parent)
{
    MtRunning *running = parent->running;
    if (!running)
        return;
    running->forks.logs_changes = false;
    for (const MtFork *fork = parent->forks; fork && !running->forks.logs_changes;
         fork = fork->next)
        running->forks.logs_changes = !fork->has_copy;
    if (!running->forks.logs_changes)
        mt_array_clear(&running->forks.undo_log);
}

static void drop(MtFork *fork)
{
    MtProcess *parent = fork->parent;
    MtFork **link = &parent->forks;
    while (*link != fork)
        link = &(*link)->next;
    *link = fork->next;
    if (fork->child)
        fork->child->running->forks.origin = NULL;
    mt_blocks_clear(&fork->blocks);
    mt_array_clear(&fork->mappings);
    mt_blocks_clear(&fork->descriptors);
    mt_budget_give_back(fork, sizeof *fork);
    update_logging(parent);
}

static MtFork *find_unclaimed(const MtProcess *parent, uint32_t id)
{
    MtFork *fork = parent->forks;
    while (fork && (fork->id != id || fork->child))
        fork = fork->next;
    return fork;
}

static uint8_t sampling_of_copy(const MtFork *fork, uint32_t site_id)
{
    const MtSite *site = &fork->parent->sites.all.items[site_id];
    const MtSiteKindInfo *kind = mt_site_kind(site->kind);
    return kind->counts_blocks && kind->unit == MT_UNIT_BYTES && fork->sampling > site->sampling
               ? fork->sampling
               : site->sampling;
}

static bool copy_block(const MtEntry *entry, void *context)
{
    MtFork *fork = context;
    uint32_t id = mt_birth_site(entry->block.birth);
    MtBlock unused;
    return !mt_sampling_keeps(fork->parent, fork->parent->sites.all.items[id].sampling,
                              sampling_of_copy(fork, id), entry->block.size) ||
           mt_blocks_put(&fork->blocks, &entry->block, &unused);
}

static void take_copy(MtFork *fork)
{
    if (fork->has_copy)
        return;
    fork->has_copy = true;
    const MtRunning *running = fork->parent->running;
    const MtBlocks *blocks = &running->blocks;
    if (mt_budget_used() + mt_blocks_bytes(blocks) > mt_budget_target() &&
        blocks->count > SAMPLED_COPY_BLOCKS)
        fork->sampling =
            mt_sampling_for_quota(fork->parent->heap_bytes + blocks->count, SAMPLED_COPY_BLOCKS);
    bool copied = fork->sampling ? mt_blocks_visit(blocks, copy_block, fork)
                                 : mt_blocks_copy(blocks, &fork->blocks);
    for (uint32_t i = running->forks.undo_log.count; copied && i-- > fork->log_start;) {
        const MtChange *change = &running->forks.undo_log.items[i];
        MtEntry entry = { .block = change->block };
        if (change->was_added)
            mt_blocks_take(&fork->blocks, change->block.address, &entry.block);
        else
            copied = copy_block(&entry, fork);
    }
    /* What has not been undone would be wrong. */
    if (!copied)
        mt_blocks_clear(&fork->blocks);
    fork->is_lossy |= !copied;
}

void mt_forks_copy_for_all(MtProcess *parent)
{
    for (MtFork *fork = parent->forks; fork; fork = fork->next)
        take_copy(fork);
    update_logging(parent);
}

void mt_forks_log(MtProcess *parent, const MtBlock *block, bool was_added)
{
    MtRunning *running = parent->running;
    MtChange *change = mt_array_push(&running->forks.undo_log);
    if (change)
        *change = (MtChange){ *block, was_added };
    for (MtFork *fork = change ? NULL : parent->forks; fork; fork = fork->next)
        fork->is_lossy |= !fork->has_copy;
    /* Past this, the log costs more than the copy. */
    if (!change || running->forks.undo_log.count > MIN_LOG_LIMIT + running->blocks.count)
        mt_forks_copy_for_all(parent);
}

void mt_forks_cancel(MtProcess *parent, uint32_t id)
{
    MtFork *fork = find_unclaimed(parent, id);
    if (fork)
        drop(fork);
}

/* A child has none of its parent's threads, and libc takes their stacks back. */
static bool copy_mappings(const MtProcess *parent, MtRanges *out)
{
    if (!mt_ranges_copy(&parent->running->mappings, out))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < out->count; i++) {
        if (mt_process_kind_of(parent, &out->items[i]) != MT_SITE_THREAD_STACK)
            out->items[kept++] = out->items[i];
    }
    out->count = kept;
    return true;
}

void mt_forks_mark(MtProcess *parent, uint32_t id)
{
    mt_forks_cancel(parent, id);
    unsigned count = 0;
    for (const MtFork *fork = parent->forks; fork; fork = fork->next)
        count++;
    MtFork *fork = count < MAX_PENDING_FORKS ? mt_budget_take(sizeof *fork) : NULL;
    if (!fork)
        return;
    MtRunning *running = parent->running;
    *fork = (MtFork){
        .next = parent->forks,
        .parent = parent,
        .id = id,
        .lists_groups = parent->groups == MT_GROUPS_LISTED,
        .marked_ms = mt_clock.now_ms,
        .log_start = running->forks.undo_log.count,
    };
    /* The child's figures are no better than those that it starts from. */
    fork->is_lossy = !copy_mappings(parent, &fork->mappings) ||
                     !mt_blocks_copy(&running->resources.descriptors, &fork->descriptors) ||
                     parent->lost_events;
    parent->forks = fork;
    running->forks.logs_changes = true;
}

void mt_forks_claim(MtProcess *parent, uint32_t id, MtProcess *child)
{
    MtFork *fork = find_unclaimed(parent, id);
    bool mark_was_lost = id && !fork;
    if (!fork && parent->running) {
        if (parent->running->forks.origin)
            mt_forks_settle(parent);
        mt_forks_mark(parent, id);
        fork = find_unclaimed(parent, id);
    }
    if (!fork || mark_was_lost)
        mt_process_lose(child, 1);
    if (fork) {
        fork->child = child;
        child->sample_bytes = child->identity.sample_bytes = parent->identity.sample_bytes;
        child->running->forks.origin = fork;
    }
}

typedef struct {
    size_t bytes;
    uint32_t blocks;
} Balance;

/* The parent's threads become one, so several of its sites may too, at the sparsest rate. */
typedef struct {
    const MtFork *fork;
    MtProcess *child;
    uint32_t *sites_plus_one;   /* The child's, by the parent's. */
    MT_ARRAY(Balance) balances; /* By the child's. */
} Heritage;

static bool note_site(const MtEntry *entry, void *sites_plus_one)
{
    ((uint32_t *)sites_plus_one)[mt_birth_site(entry->block.birth)] = 1;
    return true;
}

/* In the parent's order, so that the child's numbers fit wherever the parent's did. */
static bool find_sites(Heritage *heritage)
{
    const MtFork *fork = heritage->fork;
    MtProcess *child = heritage->child;
    mt_blocks_visit(&fork->blocks, note_site, heritage->sites_plus_one);
    mt_blocks_visit(&fork->descriptors, note_site, heritage->sites_plus_one);
    for (uint32_t i = 0; i < fork->mappings.count; i++)
        note_site(&(MtEntry){ .block = fork->mappings.items[i] }, heritage->sites_plus_one);
    for (uint32_t id = 0; id < fork->parent->sites.all.count; id++) {
        if (!heritage->sites_plus_one[id])
            continue;
        const MtSite *site = &fork->parent->sites.all.items[id];
        uint32_t own_id = mt_process_site(child, site->node, 0, site->kind);
        if (own_id > id && own_id >= MT_CELL_SITES)
            return false;
        heritage->sites_plus_one[id] = own_id + 1;
        MtSite *own = &child->sites.all.items[own_id];
        if (own->sampling < sampling_of_copy(fork, id)) {
            own->sampling = sampling_of_copy(fork, id);
            mt_process_note_cap(child, own->sampling);
        }
    }
    return mt_array_reserve(&heritage->balances, child->sites.all.count);
}

static bool is_inherited(const MtBlock *block, void *context)
{
    const Heritage *heritage = context;
    uint32_t id = mt_birth_site(block->birth);
    uint8_t from = sampling_of_copy(heritage->fork, id);
    uint8_t to = heritage->child->sites.all.items[heritage->sites_plus_one[id] - 1].sampling;
    return mt_sampling_keeps(heritage->child, from, to, block->size);
}

/* Returns the child's site. */
static uint32_t hand_over(const MtBlock *block, void *context)
{
    const Heritage *heritage = context;
    uint32_t id = heritage->sites_plus_one[mt_birth_site(block->birth)] - 1;
    const MtSite *site = &heritage->child->sites.all.items[id];
    const MtBlock own = { block->address, block->size, mt_birth(id, MT_TICK_INHERITED) };
    MtShare share = mt_share(heritage->child, site, &own);
    heritage->balances.items[id].bytes += share.bytes;
    if (site->kind == MT_SITE_HEAP || mt_site_kind(site->kind)->counts_blocks)
        heritage->balances.items[id].blocks += share.blocks;
    return id;
}

static bool inherit(MtFork *fork, Heritage *heritage)
{
    MtProcess *child = fork->child;
    if (!heritage->sites_plus_one ||
        !mt_threads_reserve_first(&child->threads, child->pid, child->identity.name) ||
        !find_sites(heritage))
        return false;
    if (child->capped_tick)
        mt_blocks_filter(&fork->blocks, is_inherited, heritage);
    mt_blocks_make_inherited(&fork->blocks, hand_over, heritage);
    mt_blocks_make_inherited(&fork->descriptors, hand_over, heritage);
    for (uint32_t i = 0; i < fork->mappings.count; i++) {
        MtBlock *range = &fork->mappings.items[i];
        range->birth = mt_birth(hand_over(range, heritage), MT_TICK_INHERITED);
    }
    child->running->blocks = fork->blocks;
    child->running->mappings = fork->mappings;
    child->running->resources.descriptors = fork->descriptors;
    fork->blocks = fork->descriptors = (MtBlocks){ .count = 0 };
    fork->mappings = (MtRanges){ 0 };
    for (uint32_t id = 0; id < child->sites.all.count; id++)
        mt_ledger_inherit(child, id, heritage->balances.items[id].bytes,
                          heritage->balances.items[id].blocks);
    return true;
}

void mt_forks_settle(MtProcess *child)
{
    MtFork *fork = child->running->forks.origin;
    take_copy(fork);
    size_t map_bytes = fork->parent->sites.all.count * sizeof(uint32_t);
    Heritage heritage = { .fork = fork,
                          .child = child,
                          .sites_plus_one = mt_budget_take(map_bytes) };
    mt_process_mark_changed(child, NULL);
    if (!inherit(fork, &heritage) || fork->is_lossy)
        mt_process_lose(child, 1);
    if (child->groups)
        mt_groups_set_state(child, fork->lists_groups ? MT_GROUPS_LISTED : MT_GROUPS_UNSEEN);
    mt_budget_give_back(heritage.sites_plus_one, map_bytes);
    mt_array_clear(&heritage.balances);
    drop(fork);
}

void mt_forks_settle_all(MtProcess *parent)
{
    while (parent->forks) {
        if (parent->forks->child)
            mt_forks_settle(parent->forks->child);
        else
            drop(parent->forks);
    }
}

void mt_forks_age(MtProcess *parent)
{
    for (MtFork *fork = parent->forks, *next; fork; fork = next) {
        next = fork->next;
        uint64_t age_ms = mt_clock.now_ms - fork->marked_ms;
        if (fork->child && age_ms >= SETTLE_AFTER_MS)
            mt_forks_settle(fork->child);
        else if (age_ms >= FORGET_AFTER_MS)
            drop(fork);
    }
}

bool mt_forks_await_child(const MtProcess *parent)
{
    const MtFork *fork = parent->forks;
    while (fork && fork->child)
        fork = fork->next;
    return fork;
}

void mt_forks_process_stops(MtProcess *process)
{
    if (process->running->forks.origin)
        drop(process->running->forks.origin);
    mt_forks_copy_for_all(process);
}

void mt_forks_drop_all(MtProcess *parent)
{
    for (MtFork *fork = parent->forks, *next; fork; fork = next) {
        next = fork->next;
        if (fork->child)
            mt_process_lose(fork->child, 1);
        drop(fork);
    }
}
