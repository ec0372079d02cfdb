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
        child->running->origin_fork = fork;
    }
}

typedef struct {
    uint64_t bytes;
    uint32_t blocks;
    uint32_t site_plus_one; /* The child's. */
} Balance;

/* Makes the block the child's. Returns false past the memory limit. */
static bool hand_over(MtBlock *block, const MtFork *fork, Balance *balances)
{
    uint32_t parent_site = mt_birth_site(block->birth);
    Balance *balance = &balances[parent_site];
    const MtSite *site = &fork->parent->sites.all.items[parent_site];
    if (!balance->site_plus_one)
        balance->site_plus_one =
            mt_sites_intern(&fork->child->sites, site->node, 0, site->kind) + 1;
    if (!balance->site_plus_one)
        return false;
    balance->bytes += block->size;
    balance->blocks += site->kind == MT_SITE_HEAP;
    block->birth = mt_birth(balance->site_plus_one - 1, MT_TICK_INHERITED);
    return true;
}

static bool hand_over_all(MtFork *fork, Balance *balances)
{
    for (uint32_t i = 0; i < fork->blocks.capacity; i++) {
        if (fork->blocks.slots[i].address && !hand_over(&fork->blocks.slots[i], fork, balances))
            return false;
    }
    for (uint32_t i = 0; i < fork->mappings.count; i++) {
        if (!hand_over(&fork->mappings.items[i], fork, balances))
            return false;
    }
    return true;
}

void mt_forks_settle(MtProcess *child)
{
    MtRunning *running = child->running;
    MtFork *fork = running->origin_fork;
    take_copy(fork);
    uint32_t site_count = fork->parent->sites.all.count;
    Balance *balances = mt_memory_take(site_count * sizeof *balances);
    bool handed_over =
        balances && mt_threads_reserve_first(&child->threads, child->pid, child->identity.name) &&
        hand_over_all(fork, balances);
    child->epoch = mt_clock.epoch;
    if (handed_over) {
        running->blocks = fork->blocks;
        running->mappings = fork->mappings;
        fork->blocks = (MtBlocks){ 0 };
        fork->mappings = (MtRanges){ 0 };
    }
    for (uint32_t i = 0; handed_over && i < site_count; i++) {
        if (balances[i].site_plus_one)
            mt_ledger_inherit(child, balances[i].site_plus_one - 1, balances[i].bytes,
                              balances[i].blocks);
    }
    if (!handed_over || fork->is_lossy)
        mt_process_lose(child, 1);
    mt_memory_give_back(balances, site_count * sizeof *balances);
    drop(fork);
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
