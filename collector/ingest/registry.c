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
#include "collector/ingest/orphans.h"
#include "collector/ingest/resources.h"
#include "collector/model/forks.h"

#include "collector/ingest/ring-size.h"
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { EXEC_WAIT_MS = 10000, CHILD_WAIT_MS = 1000, EXIT_POLL_MS = 1000, TIDY_MS = 10000 };

static void release_ring(MtRing *ring, int lock_fd, unsigned halvings)
{
    munmap(ring, sizeof *ring);
    close(lock_fd);
    mt_budget_refund(mt_ring_size_charged_bytes(halvings));
}

static void end_process(MtRegistry *registry, MtProcess *process, bool is_replaced)
{
    mt_apply_ring(process);
    MtRunning *running = process->running;
    if (running->exit.left_children)
        registry->child_expected_until_ms = mt_clock.now_ms + CHILD_WAIT_MS;
    if (!process->end) {
        process->awaits_exec = is_replaced;
        mt_process_set_end(process, is_replaced ? MT_END_EXEC : MT_END_VANISHED, -1);
        if (!is_replaced)
            mt_death_explain(process);
    }
    if (running->forks.origin && !is_replaced)
        mt_forks_settle(process);
    mt_process_sample(process, 0, 0);
    if (!process->generations.epoch || process->generations.tick < process->end_tick)
        mt_marks_count_generations(process);
    release_ring(running->reader.ring, running->lock_fd, running->reader.halvings);
    /* It may have died for lack of memory, and others would be next. */
    bool has_died = mt_process_has_died(process);
    mt_model_stop_process(process);
    if (has_died)
        mt_budget_trim();
}

static void link_to_parent(MtProcess *process, MtProcess *predecessor)
{
    const MtGreeting *greeting = &process->identity;
    MtProcess *parent;
    if (greeting->forked_from) {
        process->origin = MT_ORIGIN_FORK;
        parent = mt_model_find_serial(process->model, greeting->forked_from);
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
        parent = mt_model_find_pid(process->model, greeting->parent_pid);
    }
    process->parent = parent && parent != process ? parent->serial : 0;
}

/* Brings up to date what the new process follows from. Returns the one that it replaces, if any. */
static MtProcess *make_way(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid)
{
    MtProcess *parent = mt_model_find_serial(registry->model, greeting->forked_from);
    if (parent && parent->running)
        mt_apply_ring(parent);
    MtProcess *old = mt_model_find_pid(registry->model, pid);
    if (old && old->running)
        end_process(registry, old, !greeting->forked_from);
    if (!old || !old->awaits_exec)
        return NULL;
    old->awaits_exec = false;
    return old;
}

/* The processes that are there keep enough to lose no event. */
static bool make_room(MtModel *model, size_t ring_bytes)
{
    while (mt_budget_used() + ring_bytes > mt_budget_limit() / 8 * 7) {
        if (!mt_cap_force_room(model))
            return false;
    }
    return true;
}

int mt_registry_make_ring(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                          MtSharedMemory *out)
{
    const unsigned halvings = mt_ring_size_at_start(greeting);
    const size_t ring_bytes = mt_ring_size_charged_bytes(halvings);
    if (!make_room(registry->model, ring_bytes) || !mt_budget_charge(ring_bytes))
        return -ENOMEM;
    char name[MT_SHARED_NAME_BYTES];
    mt_orphans_name_ring(pid, registry->session, name);
    int error =
        mt_shared_memory_create(name, sizeof(MtRing), mt_ring_size_usable_bytes(halvings), out);
    if (error)
        mt_budget_refund(ring_bytes);
    return error;
}

void mt_registry_drop_ring(const MtGreeting *greeting, const MtSharedMemory *ring)
{
    release_ring(ring->memory, ring->own_fd, mt_ring_size_at_start(greeting));
}

static MtProcess *admit(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                        const MtSharedMemory *ring, MtProcess *predecessor)
{
    MtProcess *process = mt_model_add_process(registry->model, greeting, pid);
    if (!process || !mt_process_start(process, ring->memory, mt_ring_size_at_start(greeting))) {
        if (process) {
            mt_process_lose(process, 1);
            mt_process_set_end(process, MT_END_VANISHED, -1);
        }
        mt_registry_drop_ring(greeting, ring);
        return NULL;
    }
    registry->has_served = true;
    process->running->lock_fd = ring->own_fd;
    link_to_parent(process, predecessor);
    if (greeting->flags & MT_JOIN_ATTACHED)
        process->flags |= MT_PROCESS_FLAG_ATTACHED;
    if (greeting->flags & MT_JOIN_LATE) {
        process->flags |= MT_PROCESS_FLAG_LATE;
        /* As after any loss, it has blocks that are not in the table. */
        mt_process_lose(process, 1);
    }
    if (!greeting->forked_from)
        mt_process_sample(process, mt_procfs_rss_bytes(pid), 0);
    return process;
}

MtProcess *mt_registry_admit(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                             const MtSharedMemory *ring)
{
    return admit(registry, greeting, pid, ring, make_way(registry, greeting, pid));
}

int mt_registry_join(MtRegistry *registry, const MtGreeting *greeting, uint32_t pid,
                     MtProcess **out)
{
    /* The process that it replaces gives up its memory first. */
    MtProcess *predecessor = make_way(registry, greeting, pid);
    MtSharedMemory ring;
    int error = mt_registry_make_ring(registry, greeting, pid, &ring);
    if (error)
        return error;
    *out = admit(registry, greeting, pid, &ring, predecessor);
    if (!*out)
        close(ring.locked_fd);
    return *out ? ring.locked_fd : -ENOMEM;
}

void mt_registry_end_detached(MtRegistry *registry, MtProcess *process)
{
    mt_apply_ring(process);
    if (!process->end)
        mt_process_set_end(process, MT_END_DETACHED, -1);
    end_process(registry, process, false);
}

bool mt_registry_read_rings(MtRegistry *registry)
{
    bool any = false;
    MT_FOR_EACH_RUNNING (process, registry->model) {
        any |= mt_apply_ring(process);
        mt_ring_size_adapt(process);
    }
    return any;
}

void mt_registry_notice_ends(MtRegistry *registry, bool all)
{
    for (MtProcess *process = registry->model->processes; process; process = process->next) {
        MtRunning *running = process->running;
        if (running && (all || running->exit.has_begun) &&
            mt_shared_memory_is_released(running->lock_fd))
            end_process(registry, process, !process->end && mt_procfs_is_alive(process->pid));
        else if (all && process->awaits_exec)
            process->awaits_exec = mt_clock.tick < process->end_tick + EXEC_WAIT_MS &&
                                   mt_procfs_is_alive(process->pid);
    }
}

void mt_registry_tend(MtRegistry *registry)
{
    /* Seldom, since a heap that has just emptied often fills again, or is about to exit. */
    bool tidies = mt_clock.now_ms - registry->tidied_ms >= TIDY_MS;
    if (tidies)
        registry->tidied_ms = mt_clock.now_ms;
    uint64_t available_bytes = mt_meminfo_available_bytes();
    for (MtProcess *process = registry->model->processes; process; process = process->next) {
        mt_forks_age(process);
        if (!process->running || process->running->exit.has_begun)
            continue;
        mt_resources_tend(process);
        mt_process_sample(process, mt_procfs_rss_bytes(process->pid), available_bytes);
        if (tidies && mt_blocks_are_untidy(&process->running->blocks))
            mt_blocks_tidy(&process->running->blocks);
    }
    mt_cap_limit_stacks(registry->model);
    mt_cap_make_room(registry->model);
    if (mt_budget_take_refusal())
        mt_notice("the collector has reached its memory limit of %zu KiB and keeps less; "
                  "MEMTRACE_MEMORY raises it",
                  mt_budget_limit() / 1024);
}

bool mt_registry_arm(MtRegistry *registry, bool at_next_message)
{
    bool armed = true;
    MT_FOR_EACH_RUNNING (process, registry->model)
        armed &= mt_ring_reader_arm(&process->running->reader, at_next_message);
    return armed;
}

MtRegistryStatus mt_registry_status(const MtRegistry *registry)
{
    bool expects_child = mt_clock.now_ms < registry->child_expected_until_ms;
    MtRegistryStatus status = { registry->has_served, .all_exited = true,
                                .all_gone = !expects_child };
    for (const MtProcess *process = registry->model->processes; process; process = process->next) {
        const MtRunning *running = process->running;
        bool is_active = running && (!running->exit.has_begun || running->exit.wants_scan);
        if (process->awaits_exec || is_active)
            status.all_exited = false;
        if (process->awaits_exec || running)
            status.all_gone = false;
        if (running) {
            status.unsaved_exit |= !is_active && !running->exit.is_saved;
            status.needs_polling |=
                running->rings_no_doorbell ||
                (running->exit.has_begun && mt_clock.tick < process->end_tick + EXIT_POLL_MS);
            /* A child that has not joined yet holds its parent's ring. */
            if (running->exit.has_begun && mt_forks_await_child(process))
                status.all_exited = false;
        }
    }
    return status;
}

void mt_registry_confirm_exits(MtRegistry *registry)
{
    MT_FOR_EACH_RUNNING (process, registry->model) {
        MtRunning *running = process->running;
        if (!running->exit.has_begun || running->exit.wants_scan || running->exit.is_saved)
            continue;
        running->exit.is_saved = true;
        atomic_store(&running->reader.ring->saved, 1);
        mt_futex_wake_all(&running->reader.ring->saved);
    }
}

void mt_registry_mark(MtRegistry *registry, const void *label, size_t label_bytes)
{
    mt_registry_read_rings(registry);
    mt_marks_add(&registry->model->marks, label, label_bytes);
}

void mt_registry_pause(MtRegistry *registry, uint32_t serial, bool is_paused)
{
    MT_FOR_EACH_RUNNING (process, registry->model) {
        if (!serial || process->serial == serial)
            atomic_store(&process->running->reader.ring->paused, is_paused);
    }
    mt_registry_read_rings(registry);
}

void mt_registry_count_generations(MtRegistry *registry)
{
    MT_FOR_EACH_RUNNING (process, registry->model) {
        if (!process->running->exit.has_begun)
            mt_marks_count_generations(process);
    }
}

void mt_registry_announce_viewer(MtRegistry *registry)
{
    MT_FOR_EACH_RUNNING (process, registry->model) {
        atomic_store(&process->running->reader.ring->viewed, 1);
        mt_futex_wake_all(&process->running->reader.ring->viewed);
    }
}
