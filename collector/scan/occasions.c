#include "collector/scan/occasions.h"

#include "collector/base/meminfo.h"
#include "collector/base/procfs.h"
#include "collector/ingest/apply.h"
#include "collector/ingest/cap.h"
#include "collector/model/groups.h"
#include "collector/model/model.h"
#include "collector/pause/freeze.h"
#include "collector/scan/access.h"

#include <limits.h>

enum {
    MIN_REST_MS = 100, /* Between scans of one process, whoever asks. */
    NOTABLE_GAIN_BYTES = 1 << 20,
    LAST_ROOM_BYTES = 1 << 20,
    REST_PER_PAUSE = 10,
};

/* Processes join during a scan, and are left for the next round. Otherwise a round would never end
 * while a daemon forks faster than its children are scanned. */
#define FOR_EACH_IN_ROUND(process, model)              \
    const uint32_t last_serial = (model)->last_serial; \
    MT_FOR_EACH_RUNNING (process, model)               \
        if ((process)->serial <= last_serial)

void mt_scan_on_request(const MtScanner *scanner, uint32_t serial)
{
    FOR_EACH_IN_ROUND (process, scanner->model) {
        const MtRunning *running = process->running;
        if (!running->exit.has_begun && (!serial || process->serial == serial) &&
            (!process->scans.count || mt_clock.now_ms - running->scanned_ms >= MIN_REST_MS))
            mt_scan(scanner, process, MT_CAUSE_REQUEST);
    }
}

/* Then it would pause the program for as long as it may, and for nothing. One more try is made,
 * since the device may just have been busy. */
static bool would_be_abandoned(const MtProcess *process)
{
    return process->scans.abandoned_in_a_row >= 2 &&
           process->heap_bytes >= process->running->scanned_bytes / 4 * 3;
}

void mt_scan_for_low_memory(const MtScanner *scanner, MtProcess *process)
{
    /* With its last megabyte, a device has better things to do than repeat a scan, unless that
     * scan has seen too little of the heap to explain a death. */
    bool is_stale = process->heap_bytes / 3 * 2 > process->scans.finished.heap_bytes;
    uint64_t room = mt_limits_room_for_collector(&process->limits, mt_meminfo_room_bytes());
    if (!(process->identity.flags & MT_JOIN_NO_SCANS) && mt_procfs_rss_bytes(process->pid) &&
        !would_be_abandoned(process) &&
        (!room || room > (uint64_t)LAST_ROOM_BYTES >> is_stale || !process->scans.finished.id))
        mt_scan(scanner, process, MT_CAUSE_LOW_MEMORY);
}

static bool is_close_to_limit(const MtProcess *process)
{
    uint64_t room = mt_meminfo_room_bytes();
    room = room ? room : UINT64_MAX;
    for (uint32_t i = 0; i < process->limits.count; i++) {
        const MtLimit *limit = &process->limits.items[i];
        if ((limit->kind == MT_LIMIT_CGROUP_MEMORY || limit->kind == MT_LIMIT_ADDRESS_SPACE) &&
            limit->room < room)
            room = limit->room;
    }
    return room < process->heap_bytes;
}

static bool has_outgrown_scan(const MtProcess *process)
{
    const MtRunning *running = process->running;
    const MtScans *scans = &process->scans;
    uint64_t pause_us = scans->refused.id ? scans->refused.pause_us : scans->finished.pause_us;
    return process->heap_bytes >= running->scanned_bytes + running->scanned_bytes / 4 &&
           process->heap_bytes >= running->scanned_bytes + NOTABLE_GAIN_BYTES &&
           mt_clock.now_ms - running->scanned_ms >= MIN_REST_MS + pause_us * REST_PER_PAUSE / 1000;
}

void mt_scan_growers(const MtScanner *scanner)
{
    FOR_EACH_IN_ROUND (process, scanner->model) {
        const MtRunning *running = process->running;
        if (running->exit.has_begun || running->exit.wants_scan || running->meter.is_emulated ||
            process->identity.flags & (MT_JOIN_NO_SCANS | MT_JOIN_NO_SYSCALLS) ||
            !has_outgrown_scan(process) || would_be_abandoned(process) ||
            mt_waits_need_rest(&running->waits))
            continue;
        /* A scan of every block finds more than one of a sample. */
        if (mt_cap_will_sample(process) || is_close_to_limit(process))
            mt_scan_for_low_memory(scanner, process);
        else if (mt_clock.tick - process->start_tick >= MT_DAEMON_AGE_TICKS &&
                 mt_process_recent_gain_bytes(process) >= NOTABLE_GAIN_BYTES)
            mt_scan(scanner, process, MT_CAUSE_GROWTH);
    }
}

static bool descends_from(const MtProcess *process, uint32_t pid)
{
    while (process && process->pid != pid)
        process = process->parent < process->serial
                      ? mt_model_find_serial(process->model, process->parent)
                      : NULL;
    return process;
}

void mt_scan_before_stop(const MtScanner *scanner, uint32_t pid)
{
    FOR_EACH_IN_ROUND (process, scanner->model) {
        const MtExitState *exit = &process->running->exit;
        if (!exit->has_begun && !exit->wants_scan &&
            !(process->identity.flags & MT_JOIN_NO_SCANS) && (!pid || descends_from(process, pid)))
            mt_scan(scanner, process, MT_CAUSE_STOP);
    }
}

/* A shell tries exec in each folder of its path, and a child's exit can be recorded twice. */
static bool repeats_last_scan(const MtProcess *process)
{
    const MtRunning *running = process->running;
    const MtScanResult *last = &process->scans.finished;
    if (mt_scan_awaited_cause(&running->exit) != MT_CAUSE_EXEC)
        return running->exit.had_scan;
    return last->id && last->cause == MT_CAUSE_EXEC && last->heap_bytes == process->heap_bytes &&
           mt_clock.now_ms - running->scanned_ms < MIN_REST_MS;
}

void mt_scan_note_waiting(const MtScanner *scanner)
{
    MT_FOR_EACH_RUNNING (process, scanner->model) {
        MtRunning *running = process->running;
        uint32_t cause = atomic_exchange(&running->reader.ring->mailbox.wanted_cause, 0);
        if (cause == MT_CAUSE_EXEC || cause == MT_CAUSE_STOP) {
            running->exit.wants_scan = true;
            running->exit.scan_cause = cause;
        }
    }
}

/* The first scan gives the opening balance. The next two show who holds the new blocks, by which a
 * viewer matches their stacks to the old groups. */
static bool is_due_after_attaching(const MtProcess *process)
{
    static const uint32_t due_ticks[] = { 5000, 45000 };
    if (process->groups == MT_GROUPS_AWAITED)
        return true;
    if (process->groups < MT_GROUPS_COUNTED || process->origin == MT_ORIGIN_FORK ||
        would_be_abandoned(process) || mt_waits_need_rest(&process->running->waits))
        return false;
    const MtScans *scans = &process->scans;
    const uint64_t scanned_tick = scans->refused.id ? scans->refused.tick : scans->finished.tick;
    for (size_t i = 0; i < sizeof due_ticks / sizeof *due_ticks; i++) {
        const uint64_t due_tick = process->growth.intervals.start_tick + due_ticks[i];
        if (scanned_tick < due_tick && due_tick <= mt_clock.tick)
            return process->heap_bytes > process->running->scanned_bytes ||
                   process->groups == MT_GROUPS_COUNTED;
    }
    return false;
}

void mt_scan_those_due(const MtScanner *scanner)
{
    mt_scan_note_waiting(scanner);
    FOR_EACH_IN_ROUND (process, scanner->model) {
        MtRunning *running = process->running;
        uint32_t period_ms = process->identity.scan_period_ms;
        if (running->exit.wants_scan) {
            mt_apply_ring(process);
            MtScanCause cause = mt_scan_awaited_cause(&running->exit);
            if (!repeats_last_scan(process))
                mt_scan(scanner, process, cause);
            running->exit.had_scan |= cause == MT_CAUSE_EXIT;
            running->exit.wants_scan = false;
            mt_access_dismiss(&running->reader.ring->mailbox);
        } else if (process->groups && process->identity.flags & MT_JOIN_NO_SCANS) {
            if (process->groups == MT_GROUPS_AWAITED)
                mt_groups_set_state(process, MT_GROUPS_UNSEEN);
        } else if (!running->exit.has_begun && is_due_after_attaching(process)) {
            mt_scan(scanner, process, MT_CAUSE_ATTACH);
        } else if (!running->exit.has_begun && period_ms &&
                   mt_clock.now_ms - running->scanned_ms >= period_ms + (uint64_t)MIN_REST_MS &&
                   !mt_waits_need_rest(&running->waits)) {
            mt_scan(scanner, process, MT_CAUSE_TIMER);
        }
    }
}

unsigned mt_scan_end_waits(const MtScanner *scanner)
{
    uint64_t next_us = MT_WAIT_ENDLESS;
    MT_FOR_EACH_RUNNING (process, scanner->model) {
        mt_waits_end_those_due(&process->running->waits, process->pid);
        uint64_t ends_us = mt_waits_next_end_us(&process->running->waits);
        next_us = ends_us < next_us ? ends_us : next_us;
    }
    if (next_us == MT_WAIT_ENDLESS)
        return UINT_MAX;
    uint64_t now_us = mt_deadline_now_us();
    uint64_t left_ms = next_us > now_us ? (next_us - now_us) / 1000 + 1 : 1;
    return left_ms < UINT_MAX ? (unsigned)left_ms : UINT_MAX;
}
