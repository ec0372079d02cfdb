#include "collector/forks.h"

#include "collector/ledger.h"

enum {
    SETTLE_AFTER_MS = 200,
    FORGET_AFTER_MS = 5000,
    MIN_LOG_LIMIT = 4096,
    MAX_PENDING_FORKS = 4096,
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
    MtBlocks blocks; /* These two refer to the parent's sites. */
    MtRanges mappings;
};

static void update_logging(MtProcess *parent)
{
    MtRunning *running = parent->running;
    if (!running)
        return;
    running->logs_changes = false;
    for (const MtFork *fork = parent->forks; fork && !running->logs_changes; fork = fork->next)
        running->logs_changes = !fork->has_copy;
    if (!running->logs_changes)
        mt_array_clear(&running->undo_log);
}

static void drop(MtFork *fork)
{
    MtProcess *parent = fork->parent;
    MtFork **link = &parent->forks;
    while (*link != fork)
        link = &(*link)->next;
    *link = fork->next;
    if (fork->child)
        fork->child->running->origin_fork = NULL;
    mt_blocks_clear(&fork->blocks);
    mt_array_clear(&fork->mappings);
    mt_memory_give_back(fork, sizeof *fork);
    update_logging(parent);
}

static MtFork *find_unclaimed(const MtProcess *parent, uint32_t id)
{
    MtFork *fork = parent->forks;
    while (fork && (fork->id != id || fork->child))
        fork = fork->next;
    return fork;
}

static void take_copy(MtFork *fork)
{
    if (fork->has_copy)
        return;
    fork->has_copy = true;
    const MtRunning *running = fork->parent->running;
    bool copied = mt_blocks_copy(&running->blocks, &fork->blocks);
    for (uint32_t i = running->undo_log.count; copied && i-- > fork->log_start;) {
        const MtChange *change = &running->undo_log.items[i];
        MtBlock unused;
        if (change->was_added)
            mt_blocks_take(&fork->blocks, change->block.address, &unused);
        else
            copied = mt_blocks_put(&fork->blocks, &change->block, &unused);
    }
    fork->is_lossy |= !copied;
}

static void copy_for_all(MtProcess *parent)
{
    for (MtFork *fork = parent->forks; fork; fork = fork->next)
        take_copy(fork);
    update_logging(parent);
}

void mt_forks_log(MtProcess *parent, const MtBlock *block, bool was_added)
{
    MtRunning *running = parent->running;
    MtChange *change = mt_array_push(&running->undo_log);
    if (change)
        *change = (MtChange){ *block, was_added };
    for (MtFork *fork = change ? NULL : parent->forks; fork; fork = fork->next)
        fork->is_lossy |= !fork->has_copy;
    /* Past this, the log costs more than the copy. */
    if (!change || running->undo_log.count > MIN_LOG_LIMIT + running->blocks.count)
        copy_for_all(parent);
}

void mt_forks_cancel(MtProcess *parent, uint32_t id)
{
    MtFork *fork = find_unclaimed(parent, id);
    if (fork)
        drop(fork);
}

void mt_forks_mark(MtProcess *parent, uint32_t id)
{
    mt_forks_cancel(parent, id);
    unsigned count = 0;
    for (const MtFork *fork = parent->forks; fork; fork = fork->next)
        count++;
    MtFork *fork = count < MAX_PENDING_FORKS ? mt_memory_take(sizeof *fork) : NULL;
    if (!fork)
        return;
    MtRunning *running = parent->running;
    *fork = (MtFork){
        .next = parent->forks,
        .parent = parent,
        .id = id,
        .marked_ms = mt_clock.now_ms,
        .log_start = running->undo_log.count,
    };
    /* The child's figures are no better than those that it starts from. */
    fork->is_lossy = !mt_ranges_copy(&running->mappings, &fork->mappings) || parent->lost_events;
    parent->forks = fork;
    running->logs_changes = true;
}

void mt_forks_claim(MtProcess *parent, uint32_t id, MtProcess *child)
{
    MtFork *fork = find_unclaimed(parent, id);
    bool mark_was_lost = id && !fork;
    if (!fork && parent->running) {
        if (parent->running->origin_fork)
            mt_forks_settle(parent);
        mt_forks_mark(parent, id);
        fork = find_unclaimed(parent, id);
    }
    if (!fork || mark_was_lost)
        mt_process_lose(child, 1);
    if (fork) {
        fork->child = child;
        child->sample_bytes = child->identity.sample_bytes = parent->identity.sample_bytes;
        child->running->origin_fork = fork;
    }
}

typedef struct {
    size_t bytes;
    uint32_t blocks;
} Balance;

/* The parent's threads become one, so several of its sites may too, at the sparsest rate. */
typedef struct {
    const MtProcess *parent;
    MtProcess *child;
    uint32_t *sites_plus_one; /* The child's, by the parent's. */
    Balance *balances;        /* By the child's. */
} Heritage;

static bool find_sites(const Heritage *heritage, const MtBlock *blocks, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = mt_birth_site(blocks[i].birth);
        if (!blocks[i].address || heritage->sites_plus_one[id])
            continue;
        const MtSite *site = &heritage->parent->sites.all.items[id];
        uint32_t own_id = mt_process_site(heritage->child, site->node, 0, site->kind);
        if (own_id >= heritage->parent->sites.all.count)
            return false;
        heritage->sites_plus_one[id] = own_id + 1;
        MtSite *own = &heritage->child->sites.all.items[own_id];
        if (own->sampling < site->sampling) {
            own->sampling = site->sampling;
            mt_process_note_cap(heritage->child, own->sampling);
        }
    }
    return true;
}

static bool is_inherited(const MtBlock *block, void *context)
{
    const Heritage *heritage = context;
    uint32_t id = mt_birth_site(block->birth);
    uint8_t from = heritage->parent->sites.all.items[id].sampling;
    uint8_t to = heritage->child->sites.all.items[heritage->sites_plus_one[id] - 1].sampling;
    return from == to || mt_sampling_keeps(heritage->child, from, to, block->size);
}

static void hand_over(const Heritage *heritage, MtBlock *blocks, uint32_t count)
{
    for (MtBlock *block = blocks; count; count--, block++) {
        if (!block->address)
            continue;
        uint32_t id = heritage->sites_plus_one[mt_birth_site(block->birth)] - 1;
        const MtSite *site = &heritage->child->sites.all.items[id];
        block->birth = mt_birth(id, MT_TICK_INHERITED);
        MtShare share = mt_share(heritage->child, site, block);
        heritage->balances[id].bytes += share.bytes;
        heritage->balances[id].blocks += site->kind == MT_SITE_HEAP ? share.blocks : 0;
    }
}

static bool inherit(MtFork *fork, Heritage *heritage)
{
    MtProcess *child = fork->child;
    if (!heritage->sites_plus_one || !heritage->balances ||
        !mt_threads_reserve_first(&child->threads, child->pid, child->identity.name) ||
        !find_sites(heritage, fork->blocks.slots, fork->blocks.capacity) ||
        !find_sites(heritage, fork->mappings.items, fork->mappings.count))
        return false;
    if (child->capped_tick)
        mt_blocks_filter(&fork->blocks, is_inherited, heritage);
    hand_over(heritage, fork->blocks.slots, fork->blocks.capacity);
    hand_over(heritage, fork->mappings.items, fork->mappings.count);
    child->running->blocks = fork->blocks;
    child->running->mappings = fork->mappings;
    fork->blocks = (MtBlocks){ 0 };
    fork->mappings = (MtRanges){ 0 };
    for (uint32_t id = 0; id < child->sites.all.count; id++)
        mt_ledger_inherit(child, id, heritage->balances[id].bytes, heritage->balances[id].blocks);
    return true;
}

void mt_forks_settle(MtProcess *child)
{
    MtFork *fork = child->running->origin_fork;
    take_copy(fork);
    uint32_t site_count = fork->parent->sites.all.count;
    Heritage heritage = { fork->parent, child, mt_memory_take(site_count * sizeof(uint32_t)),
                          mt_memory_take(site_count * sizeof(Balance)) };
    child->epoch = mt_clock.epoch;
    if (!inherit(fork, &heritage) || fork->is_lossy)
        mt_process_lose(child, 1);
    mt_memory_give_back(heritage.sites_plus_one, site_count * sizeof(uint32_t));
    mt_memory_give_back(heritage.balances, site_count * sizeof(Balance));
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
    if (process->running->origin_fork)
        drop(process->running->origin_fork);
    copy_for_all(process);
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
