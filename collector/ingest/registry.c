#include "collector/ingest/registry.h"

#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/meminfo.h"
#include "collector/base/notices.h"
#include "collector/base/procfs.h"
#include "collector/base/shared-memory.h"
#include "collector/ingest/apply.h"
#include "collector/ingest/cap.h"
#include "collector/ingest/death.h"
#include "collector/model/forks.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EXEC_WAIT_MS = 10000, CHILD_WAIT_MS = 1000, EXIT_POLL_MS = 1000, SHRINK_MS = 10000 };

MtProcess *mt_processes;
static uint32_t serial_count;
static bool has_served;
static uint64_t child_expected_until_ms;

#define FOR_EACH_RUNNING(process)                                                      \
    for (MtProcess * (process) = mt_processes; (process); (process) = (process)->next) \
        if ((process)->running)

MtProcess *mt_registry_add(const MtGreeting *greeting, uint32_t pid)
{
    MtProcess *process = mt_process_new(greeting, serial_count + 1, pid);
    if (!process)
        return NULL;
    serial_count++;
    MtProcess **link = &mt_processes;
    while (*link)
        link = &(*link)->next;
    return *link = process;
}

MtProcess *mt_registry_find_pid(uint32_t pid)
{
    MtProcess *latest = NULL;
    for (MtProcess *process = mt_processes; pid && process; process = process->next) {
        if (process->pid == pid)
            latest = process;
    }
    return latest;
}

static MtProcess *find_serial(uint32_t serial)
{
    MtProcess *process = mt_processes;
    while (process && process->serial != serial)
        process = process->next;
    return process;
}

static void release_ring(MtRing *ring, int lock_fd)
{
    munmap(ring, sizeof *ring);
    close(lock_fd);
    mt_memory_refund(sizeof *ring);
}

static void end_image(MtProcess *process, bool is_replaced)
{
    mt_apply_ring(process);
    MtRunning *running = process->running;
    if (running->left_children)
        child_expected_until_ms = mt_clock.now_ms + CHILD_WAIT_MS;
    if (!process->end) {
        process->awaits_next_image = is_replaced;
        mt_process_set_end(process, is_replaced ? MT_END_EXEC : MT_END_VANISHED, -1);
        if (!is_replaced)
            mt_death_explain(process);
    }
    if (running->origin_fork && !is_replaced)
        mt_forks_settle(process);
    mt_process_sample(process, 0, 0);
    if (!process->generations.epoch || process->generations.tick < process->end_tick)
        mt_marks_count_generations(process);
    release_ring(running->reader.ring, running->lock_fd);
    mt_process_stop(process);
}

static void link_to_parent(MtProcess *process, MtProcess *predecessor)
{
    const MtGreeting *greeting = &process->identity;
    MtProcess *parent;
    if (greeting->forked_from) {
        process->origin = MT_ORIGIN_FORK;
        parent = find_serial(greeting->forked_from);
        if (parent == process)
            parent = NULL;
        if (parent) {
            process->flags = parent->flags;
            mt_forks_claim(parent, greeting->fork_id, process);
        } else {
            mt_process_lose(process, 1);
        }
    } else if (predecessor) {
        process->origin = MT_ORIGIN_EXEC;
        parent = predecessor;
    } else {
        parent = mt_registry_find_pid(greeting->parent_pid);
    }
    process->parent = parent && parent != process ? parent->serial : 0;
}

/* Brings up to date what the new image follows from. Returns the one that it replaces, if any. */
static MtProcess *make_way(const MtGreeting *greeting, uint32_t pid)
{
    MtProcess *parent = find_serial(greeting->forked_from);
    if (parent && parent->running)
        mt_apply_ring(parent);
    MtProcess *old = mt_registry_find_pid(pid);
    if (old && old->running)
        end_image(old, !greeting->forked_from);
    if (!old || !old->awaits_next_image)
        return NULL;
    old->awaits_next_image = false;
    return old;
}

int mt_registry_join(const MtGreeting *greeting, uint32_t pid, MtProcess **out)
{
    MtProcess *predecessor = make_way(greeting, pid);
    if (!mt_memory_charge(sizeof(MtRing)))
        return -ENOMEM;
    MtSharedMemory shared;
    int error = mt_shared_memory_create(sizeof(MtRing), &shared);
    if (error) {
        mt_memory_refund(sizeof(MtRing));
        return error;
    }
    MtProcess *process = mt_registry_add(greeting, pid);
    if (!process || !mt_process_start(process, shared.memory)) {
        if (process) {
            mt_process_lose(process, 1);
            mt_process_set_end(process, MT_END_VANISHED, -1);
        }
        close(shared.locked_fd);
        release_ring(shared.memory, shared.own_fd);
        return -ENOMEM;
    }
    has_served = true;
    process->running->lock_fd = shared.own_fd;
    link_to_parent(process, predecessor);
    if (!greeting->forked_from)
        mt_process_sample(process, mt_procfs_rss_bytes(pid), 0);
    *out = process;
    return shared.locked_fd;
}

bool mt_registry_read_rings(void)
{
    bool any = false;
    FOR_EACH_RUNNING (process)
        any |= mt_apply_ring(process);
    return any;
}

void mt_registry_notice_ends(bool all)
{
    for (MtProcess *process = mt_processes; process; process = process->next) {
        MtRunning *running = process->running;
        if (running && (all || running->has_exited) &&
            mt_shared_memory_is_released(running->lock_fd))
            end_image(process, !process->end && mt_procfs_is_alive(process->pid));
        else if (all && process->awaits_next_image)
            process->awaits_next_image = mt_clock.tick < process->end_tick + EXEC_WAIT_MS &&
                                         mt_procfs_is_alive(process->pid);
    }
}

void mt_registry_tend(void)
{
    /* Seldom, since a heap that has just emptied often fills again, or is about to exit. */
    static uint64_t shrunk_ms;
    bool shrinks = mt_clock.now_ms - shrunk_ms >= SHRINK_MS;
    if (shrinks)
        shrunk_ms = mt_clock.now_ms;
    uint64_t available_bytes = mt_meminfo_available_bytes();
    for (MtProcess *process = mt_processes; process; process = process->next) {
        mt_forks_age(process);
        if (!process->running || process->running->has_exited)
            continue;
        mt_process_sample(process, mt_procfs_rss_bytes(process->pid), available_bytes);
        if (mt_floors_advance(&process->floors, &process->sites))
            process->epoch = mt_clock.epoch;
        if (shrinks)
            mt_blocks_shrink(&process->running->blocks);
    }
    mt_cap_tend();
    if (mt_memory_take_refusal())
        mt_notice("the collector has reached its memory limit of %zu KiB and drops events; "
                  "MEMTRACE_MEMORY raises it",
                  mt_memory_limit() / 1024);
}

bool mt_registry_arm(bool at_next_message)
{
    bool armed = true;
    FOR_EACH_RUNNING (process)
        armed &= mt_ring_reader_arm(&process->running->reader, at_next_message);
    return armed;
}

MtCensus mt_registry_census(void)
{
    bool expects_child = mt_clock.now_ms < child_expected_until_ms;
    MtCensus census = { has_served, .all_exited = true, .all_gone = !expects_child };
    for (const MtProcess *process = mt_processes; process; process = process->next) {
        const MtRunning *running = process->running;
        bool is_active = running && (!running->has_exited || running->wants_exit_scan);
        if (process->awaits_next_image || is_active)
            census.all_exited = false;
        if (process->awaits_next_image || running)
            census.all_gone = false;
        if (running) {
            census.unsaved_exit |= !is_active && !running->exit_is_saved;
            census.needs_polling |=
                running->rings_no_doorbell ||
                (running->has_exited && mt_clock.tick < process->end_tick + EXIT_POLL_MS);
            /* A child that has not joined yet holds its parent's ring. */
            if (running->has_exited && mt_forks_await_child(process))
                census.all_exited = false;
        }
    }
    return census;
}

void mt_registry_confirm_exits(void)
{
    FOR_EACH_RUNNING (process) {
        MtRunning *running = process->running;
        if (!running->has_exited || running->wants_exit_scan || running->exit_is_saved)
            continue;
        running->exit_is_saved = true;
        atomic_store(&running->reader.ring->saved, 1);
        mt_futex_wake_all(&running->reader.ring->saved);
    }
}

void mt_registry_mark(const void *label, size_t label_bytes)
{
    mt_registry_read_rings();
    mt_marks_add(&mt_common_marks, label, label_bytes);
}

void mt_registry_pause(uint32_t serial, bool is_paused)
{
    FOR_EACH_RUNNING (process) {
        if (!serial || process->serial == serial)
            atomic_store(&process->running->reader.ring->paused, is_paused);
    }
    mt_registry_read_rings();
}

void mt_registry_count_generations(void)
{
    FOR_EACH_RUNNING (process) {
        if (!process->running->has_exited)
            mt_marks_count_generations(process);
    }
}

void mt_registry_announce_viewer(void)
{
    FOR_EACH_RUNNING (process) {
        atomic_store(&process->running->reader.ring->viewed, 1);
        mt_futex_wake_all(&process->running->reader.ring->viewed);
    }
}
