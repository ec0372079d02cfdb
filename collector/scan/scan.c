#include "collector/scan/scan.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/procfs.h"
#include "collector/ingest/apply.h"
#include "collector/model/forks.h"
#include "collector/model/model.h"
#include "collector/scan/classify.h"
#include "collector/scan/inherited.h"
#include "collector/scan/residency.h"
#include "collector/scan/roots.h"
#include "common/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

enum {
    USUAL_PAUSE_MS = 2000,
    USUAL_EXIT_PAUSE_MS = 30000,
    SURVEY_LIMIT_US = 2000000,
    MIN_REST_MS = 100, /* Between scans of one process, whoever asks. */
};

typedef struct {
    MtProcess *process;
    MtScanResult result;
    unsigned limit_ms;
    uint64_t started_us;
    MtDeadline deadline;
    MtAccess access;
    bool is_awaited; /* A thread waits in the shim, and serves the mailbox. */
    bool keeps_inherited;
    bool is_direct;
    bool is_short_of_ram;
    MtLayout layout;
    MtFreeze freeze;
    MtLiveBlocks live;
    bool has_live_blocks;
    MtGraph graph;
} Scan;

static void catch_up(const Scan *scan)
{
    mt_budget_set_loan_aside();
    mt_apply_ring(scan->process);
    mt_budget_resume_loan();
}

static bool refuse(Scan *scan, const char *reason)
{
    mt_text_copy(scan->result.refusal, sizeof scan->result.refusal, reason);
    return false;
}

static bool refuse_for_limit(Scan *scan)
{
    if (mt_deadline_now_us() - scan->started_us < scan->limit_ms * 1000ULL)
        return refuse(scan, scan->access.has_failed || !mt_access_is_sound(&scan->access)
                                ? "the process ended during the scan"
                            : scan->is_short_of_ram
                                ? "the device has too little memory left for a scan"
                                : "the scan does not fit in the collector's memory; "
                                  "MEMTRACE_MEMORY raises the limit");
    snprintf(
        scan->result.refusal, sizeof scan->result.refusal,
        "abandoned: it would pause the program for more than %u ms; MEMTRACE_PAUSE raises that",
        scan->limit_ms);
    return false;
}

static bool refuse_for_ptrace(Scan *scan, int error)
{
    const char *cause = strerror(-error);
    if (error == -EPERM || error == -EACCES)
        cause = "a debugger is attached, or kernel.yama.ptrace_scope or a container forbids it";
    else if (error == -ENOSYS || error == -EFAULT)
        cause = "an emulator, or a kernel without it";
    else if (error == -ESRCH)
        cause = "the process is not in /proc";
    snprintf(scan->result.refusal, sizeof scan->result.refusal,
             "ptrace was refused (%s); the scan at exit works without it", cause);
    return false;
}

static bool knows_every_block(Scan *scan)
{
    if (scan->process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR)
        return refuse(scan, "cannot see this allocator");
    if (scan->process->sample_bytes)
        return refuse(scan, scan->process->identity.sample_bytes
                                ? "MEMTRACE_SAMPLE is set, and a scan needs every block"
                                : "the collector keeps only a sample since it reached its memory "
                                  "limit, and a scan needs every block");
    return !scan->process->lost_events ||
           refuse(scan, "events were lost, and a scan needs every block");
}

/* Under an emulator the kernel's view of the process is that of the emulator. */
static int open_directly(Scan *scan)
{
    int error = mt_access_open(&scan->access, scan->process, &scan->deadline);
    if (error)
        return error;
    if (!mt_layout_read_areas(&scan->layout, &scan->access))
        return -EACCES;
    const MtArea *stack = mt_layout_area_at(&scan->layout, scan->access.landmarks.main_stack);
    scan->is_direct = stack && stack->is_main_stack;
    return scan->is_direct ? 0 : -ENOSYS;
}

static bool has_one_thread(const MtProcess *process)
{
    MtTasks tasks = { 0 };
    bool has_one = mt_procfs_add_tasks(process->pid, &tasks) && tasks.count == 1;
    mt_array_clear(&tasks);
    return has_one;
}

static bool stop_process(Scan *scan)
{
    bool at_exit = scan->is_awaited;
    int error = open_directly(scan);
    scan->started_us = mt_deadline_now_us();
    scan->deadline.at_us = scan->started_us + scan->limit_ms * 1000ULL;
    if (!knows_every_block(scan))
        return false;
    if (scan->process->running->rings_no_doorbell)
        return refuse(scan, "with MEMTRACE_SYSCALLS=none a pause could trip a seccomp filter");
    /* The copy through the mailbox would crash if another thread unmapped what it reads. */
    if ((error == -EPERM || error == -EACCES) && at_exit && !scan->result.had_one_thread)
        return refuse(scan, "the collector may not pause its other threads; run memtraced as root");
    if (error && at_exit)
        return mt_access_use_mailbox(&scan->access) ||
               refuse(scan, "the process did not wait for the scan");
    if (!error && !(at_exit && scan->result.had_one_thread))
        error = mt_freeze(&scan->freeze, scan->process->pid, scan->limit_ms);
    if (error == -ETIMEDOUT || error == -ENOMEM)
        return refuse_for_limit(scan);
    return !error || at_exit || refuse_for_ptrace(scan, error);
}

static bool list_live_blocks(Scan *scan)
{
    catch_up(scan);
    if (scan->process->running->forks.origin)
        mt_forks_settle(scan->process);
    mt_live_blocks_clear(&scan->live);
    return scan->has_live_blocks =
               mt_live_blocks_take(&scan->live, &scan->process->running->blocks);
}

static bool keep_inherited_blocks(Scan *scan)
{
    for (uint32_t i = 0; scan->keeps_inherited && i < scan->live.blocks.count; i++) {
        if (mt_inherited_has_block_at(scan->process, scan->live.blocks.items[i].address))
            scan->graph.reach.items[i] = MT_REACHED;
    }
    return true;
}

static bool read_process(Scan *scan)
{
    const MtMailbox *mailbox = &scan->process->running->reader.ring->mailbox;
    bool at_exit = scan->is_awaited;
    MtRoots roots = {
        .process = scan->process,
        .access = &scan->access,
        .layout = &scan->layout,
        .graph = &scan->graph,
        .freeze = &scan->freeze,
        .exiting_tid = at_exit ? mailbox->tid : 0,
        .exiting_sp = (uintptr_t)mailbox->sp,
        .dead = at_exit ? mailbox->dead : (MtStretch){ 0 },
    };
    if (!list_live_blocks(scan))
        return refuse_for_limit(scan);
    if (!mt_layout_read_areas(&scan->layout, &scan->access) && mt_deadline_check(&scan->deadline))
        return refuse(scan, "the process's memory map cannot be read; is /proc mounted?");
    if (!mt_layout_read_segments(&scan->layout, &scan->access) ||
        !mt_graph_init(&scan->graph, &scan->live, scan->process->identity.pointer_bytes) ||
        !keep_inherited_blocks(scan) || !mt_roots_read(&roots) ||
        !mt_graph_read_blocks(&scan->graph, &scan->access) || !mt_access_is_sound(&scan->access) ||
        !mt_deadline_check(&scan->deadline))
        return refuse_for_limit(scan);
    if (at_exit && !atomic_load(&mailbox->is_served))
        return refuse(scan, "the process did not wait for the scan");
    scan->result.flags = roots.threads_ran ? MT_SCAN_FLAG_THREADS_RAN : 0;
    scan->result.blocks = scan->live.blocks.count;
    scan->result.root_bytes = scan->graph.root_bytes;
    return knows_every_block(scan);
}

/* Leaked blocks don't change, so this can wait until the program runs again. */
static void read_previews(Scan *scan)
{
    MtScanResult *result = &scan->result;
    if (!(scan->process->identity.flags & MT_JOIN_ALLOWS_PREVIEWS) ||
        !mt_array_reserve(&result->previews, result->leaks.rows.count))
        return;
    for (uint32_t i = 0; i < result->leaks.rows.count; i++) {
        const MtTallyRow *row = &result->leaks.rows.items[i];
        uint32_t block = mt_live_blocks_find_at(&scan->live, row->first_address);
        size_t size = scan->live.blocks.items[block].size;
        MtPreview *preview = &result->previews.items[result->previews.count++];
        size = size < sizeof preview->bytes ? size : sizeof preview->bytes;
        if (row->kind != MT_LEAK_INTERIOR &&
            mt_access_read(&scan->access, row->first_address, preview->bytes, size, false))
            preview->size = (uint8_t)size;
        mt_deadline_check(&scan->deadline);
    }
}

static void find_leaks(Scan *scan)
{
    bool is_read = stop_process(scan) && read_process(scan);
    bool was_paused = scan->freeze.keeper || scan->is_awaited ||
                      mt_deadline_now_us() - scan->started_us >= scan->limit_ms * 1000ULL;
    if (!mt_thaw(&scan->freeze) && is_read)
        is_read = refuse_for_limit(scan);
    if (was_paused)
        scan->result.pause_us = mt_deadline_now_us() - scan->started_us;
    scan->deadline.at_us = 0;
    if (!is_read)
        return;

    /* What a running thread freed meanwhile was no leak. */
    bool threads_ran = scan->result.flags & MT_SCAN_FLAG_THREADS_RAN;
    catch_up(scan);
    scan->started_us = mt_deadline_now_us();
    if (!mt_classify(&scan->graph, threads_ran ? &scan->process->running->blocks : NULL,
                     &scan->result.leaks)) {
        refuse_for_limit(scan);
        return;
    }
    if (!scan->keeps_inherited)
        mt_inherited_subtract(scan->process, &scan->result.leaks);
    read_previews(scan);
}

static void measure_residency(Scan *scan)
{
    scan->deadline.at_us = mt_deadline_now_us() + SURVEY_LIMIT_US;
    if (scan->has_live_blocks || list_live_blocks(scan)) {
        bool has_layout =
            scan->is_direct &&
            (scan->layout.segments.count || mt_layout_read_segments(&scan->layout, &scan->access));
        mt_residency_measure(scan->process, &scan->live, has_layout ? &scan->access : NULL,
                             &scan->layout);
    }
    scan->deadline.at_us = 0;
}

static void keep_result(MtProcess *process, MtScanResult *result)
{
    MtScans *scans = &process->scans;
    mt_process_mark_changed(process, &result->epoch);
    scans->refused.id = 0;
    if (*result->refusal) {
        mt_scan_result_clear(result);
        scans->refused = *result;
        scans->refused.id = scans->count;
    } else {
        mt_scan_result_clear(&scans->finished);
        scans->finished = *result;
    }
}

static MtScanCause awaited_cause(const MtExitState *exit)
{
    return exit->has_begun ? MT_CAUSE_EXIT : exit->scan_cause;
}

/* A child that leaves at once should not pay for reading all that it inherited. */
static bool has_nothing_to_find(Scan *scan)
{
    if (!scan->is_awaited || !scan->keeps_inherited)
        return false;
    return !mt_inherited_has_own_block(scan->process) && knows_every_block(scan);
}

static void run_scan(const MtScanner *scanner, MtProcess *process, MtScanCause cause)
{
    static Scan scan;
    const MtExitState *exit = &process->running->exit;
    bool is_awaited = exit->wants_scan && cause == awaited_cause(exit);
    unsigned usual_ms = is_awaited || cause == MT_CAUSE_STOP ? USUAL_EXIT_PAUSE_MS : USUAL_PAUSE_MS;
    scan = (Scan){
        .process = process,
        .result = { .id = ++process->scans.count, .tick = mt_clock.tick, .cause = cause },
        .is_awaited = is_awaited,
        .keeps_inherited = mt_inherited_count_as_alive(process),
        .limit_ms = process->identity.pause_limit_ms ? process->identity.pause_limit_ms : usual_ms,
        .deadline = { .meanwhile = scanner->meanwhile,
                      .context = scanner->context,
                      .pid = process->pid,
                      .worked_us = mt_deadline_now_us() },
        .freeze = { .deadline = &scan.deadline, .waits = &process->running->waits },
        .live.deadline = &scan.deadline,
    };
    scan.result.had_one_thread = is_awaited && has_one_thread(process);
    scan.result.heap_bytes = process->heap_bytes;
    if (has_nothing_to_find(&scan)) {
        keep_result(process, &scan.result);
        process->running->scanned_ms = mt_clock.now_ms;
        return;
    }
    /* A scan must not be what exhausts the device. */
    size_t limit_bytes = mt_budget_limit();
    uint64_t spare_bytes =
        mt_limits_room_for_collector(&process->limits, mt_meminfo_available_bytes()) / 2;
    scan.is_short_of_ram = spare_bytes && mt_budget_used() + spare_bytes < limit_bytes;
    mt_budget_begin_loan(scan.is_short_of_ram ? mt_budget_used() + (size_t)spare_bytes
                                              : limit_bytes);
    find_leaks(&scan);
    mt_graph_clear(&scan.graph);
    if (!process->sample_bytes)
        measure_residency(&scan);
    mt_budget_end_loan();
    keep_result(process, &scan.result);

    mt_access_close(&scan.access);
    mt_layout_clear(&scan.layout);
    mt_array_clear(&scan.freeze.threads);
    mt_live_blocks_clear(&scan.live);
    /* The refusal has said it, and nothing was dropped. */
    if (*scan.result.refusal)
        mt_budget_take_refusal();
    mt_clock_update();
    process->running->scanned_ms = mt_clock.now_ms;
}

void mt_scan_on_request(const MtScanner *scanner, uint32_t serial)
{
    for (MtProcess *process = scanner->model->processes; process; process = process->next) {
        const MtRunning *running = process->running;
        if (running && !running->exit.has_begun && (!serial || process->serial == serial) &&
            (!process->scans.count || mt_clock.now_ms - running->scanned_ms >= MIN_REST_MS))
            run_scan(scanner, process, MT_CAUSE_REQUEST);
    }
}

void mt_scan_for_low_memory(const MtScanner *scanner, MtProcess *process)
{
    if (!(process->identity.flags & MT_JOIN_NO_SCANS))
        run_scan(scanner, process, MT_CAUSE_LOW_MEMORY);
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
    MT_FOR_EACH_RUNNING (process, scanner->model) {
        const MtExitState *exit = &process->running->exit;
        if (!exit->has_begun && !exit->wants_scan &&
            !(process->identity.flags & MT_JOIN_NO_SCANS) && (!pid || descends_from(process, pid)))
            run_scan(scanner, process, MT_CAUSE_STOP);
    }
}

/* A shell tries exec in each folder of its path, and a child's exit can be recorded twice. */
static bool repeats_last_scan(const MtProcess *process)
{
    const MtRunning *running = process->running;
    const MtScanResult *last = &process->scans.finished;
    if (awaited_cause(&running->exit) != MT_CAUSE_EXEC)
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

void mt_scan_those_due(const MtScanner *scanner)
{
    mt_scan_note_waiting(scanner);
    for (MtProcess *process = scanner->model->processes; process; process = process->next) {
        MtRunning *running = process->running;
        uint32_t period_ms = process->identity.scan_period_ms;
        if (running && running->exit.wants_scan) {
            mt_apply_ring(process);
            MtScanCause cause = awaited_cause(&running->exit);
            if (!repeats_last_scan(process))
                run_scan(scanner, process, cause);
            running->exit.had_scan |= cause == MT_CAUSE_EXIT;
            running->exit.wants_scan = false;
            mt_access_dismiss(&running->reader.ring->mailbox);
        } else if (running && !running->exit.has_begun && period_ms &&
                   mt_clock.now_ms - running->scanned_ms >= period_ms + (uint64_t)MIN_REST_MS &&
                   !mt_waits_need_rest(&running->waits)) {
            run_scan(scanner, process, MT_CAUSE_TIMER);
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
