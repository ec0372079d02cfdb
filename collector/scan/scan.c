#include "collector/scan/scan.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/obstacles.h"
#include "collector/base/procfs.h"
#include "collector/ingest/apply.h"
#include "collector/model/forks.h"
#include "collector/model/groups.h"
#include "collector/model/model.h"
#include "collector/scan/classify.h"
#include "collector/scan/inherited.h"
#include "collector/scan/residency.h"
#include "collector/scan/roots.h"
#include "collector/scan/rough.h"
#include "common/text.h"

#include "collector/holders/summary.h"
#include "collector/scan/holder-names.h"
#include "collector/scan/partial.h"
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    USUAL_PAUSE_MS = 2000,
    USUAL_EXIT_PAUSE_MS = 30000,
    SURVEY_LIMIT_US = 2000000,
    MAX_TURNS = 4,
    TURN_LIMIT_US = 3000000,
    TURN_STEP_US = 2000,
    /* What a scan may borrow even so, when the device is nearly full and when the budget is. */
    LEAST_LOAN_BYTES = 512 << 10,
    USUAL_LOAN_BYTES = 2 << 20,
    /* Of the device's room. A heap that is read without a pause has no table to take its share. */
    PAUSED_ROOM_SHARE = 4,
    UNPAUSED_ROOM_SHARE = 2,
    MIN_HOLDER_ROWS = 64,
    MAX_HOLDER_ROWS = 4096,
    /* A thread may be stopped in the middle of malloc. It then runs on for a moment. */
    STRICT_WALKS = 16,
    MAX_WALKS = 24,
    MAX_COUNTS = 8,
    RETRY_US = 300,
    UNPAUSED_LIMIT_US = 45000000,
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
    bool lacks_blocks;
    bool has_thawed;
    bool is_direct;
    bool is_short_of_ram;
    MtLayout layout;
    MtFreeze freeze;
    MtLiveBlocks live;
    uint32_t thinnings; /* The process's, when it began. */
    uint32_t holder_rows;
    MtGraph graph;
    MtCensus census;
} Scan;

static void catch_up(const Scan *scan)
{
    mt_budget_set_loan_aside();
    if (scan->process->running->reader.ring)
        mt_apply_ring(scan->process);
    if (scan->process->running->forks.origin)
        mt_forks_settle(scan->process);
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
    scan->process->scans.abandoned_in_a_row++;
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
    snprintf(scan->result.refusal, sizeof scan->result.refusal, "ptrace was refused (%s)%s", cause,
             scan->process->groups ? "" : "; the scan at exit works without it");
    return false;
}

static bool sees_allocator(Scan *scan)
{
    return !(scan->process->flags & MT_PROCESS_FLAG_HIDDEN_ALLOCATOR) ||
           refuse(scan, "cannot see this allocator");
}

/* A block that was dropped meanwhile has been read neither as a block nor as a root. */
static bool kept_its_blocks(Scan *scan)
{
    return scan->process->running->thinnings == scan->thinnings ||
           refuse(scan, "the collector ran out of memory during the scan");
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

static void start_pause(Scan *scan)
{
    scan->started_us = mt_deadline_now_us();
    scan->deadline.at_us = scan->started_us + scan->limit_ms * 1000ULL;
}

/* An inspection can meet a collector's scan, and the kernel allows one tracer at a time. */
static int freeze_in_turn(Scan *scan)
{
    const uint32_t pid = scan->process->pid;
    for (unsigned turns = 1;; turns++) {
        int error = mt_freeze(&scan->freeze, pid, scan->limit_ms);
        if (error != -EPERM || turns == MAX_TURNS)
            return error;
        scan->deadline.at_us = mt_deadline_now_us() + TURN_LIMIT_US;
        while (mt_pause_is_held_by_memtraced(pid) && mt_deadline_check(&scan->deadline))
            usleep(TURN_STEP_US);
        start_pause(scan);
    }
}

static bool stop_process(Scan *scan)
{
    bool at_exit = scan->is_awaited;
    int error = open_directly(scan);
    start_pause(scan);
    if (!sees_allocator(scan))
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
        error = freeze_in_turn(scan);
    if (error == -ETIMEDOUT || error == -ENOMEM)
        return refuse_for_limit(scan);
    return !error || at_exit || refuse_for_ptrace(scan, error);
}

static bool locate_blocks(Scan *scan)
{
    catch_up(scan);
    return mt_live_blocks_locate(&scan->live, &scan->process->running->blocks);
}

/* Returns whether the threads stayed stopped until now. */
static bool thaw(Scan *scan)
{
    if (scan->has_thawed)
        return true;
    bool was_paused = scan->freeze.keeper || scan->is_awaited ||
                      mt_deadline_now_us() - scan->started_us >= scan->limit_ms * 1000ULL;
    bool stayed = mt_thaw(&scan->freeze);
    if (was_paused)
        scan->result.pause_us = mt_deadline_now_us() - scan->started_us;
    scan->deadline.at_us = 0;
    scan->has_thawed = true;
    scan->process->running->is_scanned = false;
    return stayed;
}

/* Call it once all that decides what is reachable has been read. Returns whether that can be
 * trusted. */
static bool end_pause(void *context)
{
    Scan *scan = context;
    if (scan->has_thawed)
        return true;
    if (!mt_access_is_sound(&scan->access) || !mt_deadline_check(&scan->deadline))
        return refuse_for_limit(scan);
    if (scan->is_awaited && !atomic_load(&scan->process->running->reader.ring->mailbox.is_served))
        return refuse(scan, "the process did not wait for the scan");
    if (!scan->lacks_blocks && mt_process_lacks_blocks(scan->process))
        return refuse(scan, "events were lost during the scan");
    return kept_its_blocks(scan) && (thaw(scan) || refuse_for_limit(scan));
}

/* Threads that run may move pointers to blocks that are new, so those are roots. */
static bool follow_pointers(Scan *scan, bool threads_ran)
{
    scan->graph.resume = threads_ran ? NULL : end_pause;
    scan->graph.resume_context = scan;
    if (threads_ran) {
        /* A new block can lie in a new mapping, or where something else was read before. */
        if (!mt_graph_follow(&scan->graph) || !locate_blocks(scan) ||
            !mt_layout_read_areas(&scan->layout, &scan->access))
            return false;
        mt_heap_cache_forget(&scan->graph.cache);
    }
    scan->graph.needs_sweep |= threads_ran;
    return mt_classify_reached(&scan->graph);
}

static bool read_segments(Scan *scan)
{
    return scan->layout.segments.count || mt_layout_read_segments(&scan->layout, &scan->access);
}

static bool read_process(Scan *scan)
{
    bool at_exit = scan->is_awaited;
    const MtMailbox *mailbox = at_exit ? &scan->process->running->reader.ring->mailbox : NULL;
    MtRoots roots = {
        .process = scan->process,
        .access = &scan->access,
        .layout = &scan->layout,
        .graph = &scan->graph,
        .freeze = &scan->freeze,
        .keeps_inherited = scan->keeps_inherited,
        .heap = scan->census.is_whole ? &scan->census.walk.regions : NULL,
        .exiting_tid = at_exit ? mailbox->tid : 0,
        .exiting_sp = at_exit ? (uintptr_t)mailbox->sp : 0,
        .dead = at_exit ? mailbox->dead : (MtStretch){ 0 },
    };
    if (!locate_blocks(scan))
        return refuse_for_limit(scan);
    scan->thinnings = scan->process->running->thinnings;
    roots.lacks_blocks = scan->lacks_blocks = mt_process_lacks_blocks(scan->process);
    mt_partial_drop_overlapped(scan->process, &scan->live);
    if (!mt_layout_read_areas(&scan->layout, &scan->access) && mt_deadline_check(&scan->deadline))
        return refuse(scan, "the process's memory map cannot be read; is /proc mounted?");
    mt_layout_cut_stacks(&scan->layout, &scan->access);
    if (!read_segments(scan) || !mt_roots_read(&roots) ||
        !follow_pointers(scan, roots.threads_ran) || !end_pause(scan))
        return !*scan->result.refusal && refuse_for_limit(scan);
    scan->result.flags = (roots.threads_ran ? MT_SCAN_FLAG_THREADS_RAN : 0) |
                         (roots.lacks_blocks ? MT_SCAN_FLAG_LOWER_BOUND : 0) |
                         (scan->process->sample_bytes ? MT_SCAN_FLAG_ESTIMATE : 0);
    scan->result.blocks = scan->graph.block_count;
    scan->result.root_bytes = scan->graph.root_bytes;
    return sees_allocator(scan);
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
        MtEntry entry;
        size_t size = mt_blocks_find(&scan->process->running->blocks, row->first_address, &entry)
                          ? entry.block.size
                          : 0;
        MtPreview *preview = &result->previews.items[result->previews.count++];
        size = size < sizeof preview->bytes ? size : sizeof preview->bytes;
        if (row->kind != MT_LEAK_INTERIOR && size &&
            mt_access_read(&scan->access, row->first_address, preview->bytes, size, false))
            preview->size = (uint8_t)size;
        mt_deadline_check(&scan->deadline);
    }
}

/* The heap that leaves no room for them is the one whose holders matter most. */
static void keep_earlier_holders(Scan *scan)
{
    MtHolders *earlier = &scan->process->scans.finished.holders;
    scan->result.holders = *earlier;
    scan->result.holders.flags |= MT_HOLDERS_NO_ROOM;
    *earlier = (MtHolders){ .flags = 0 };
}

/* A scan must not be what exhausts the device. */
static void borrow_memory(Scan *scan, unsigned room_share)
{
    size_t used = mt_budget_used();
    uint64_t bytes =
        mt_budget_limit() > used + USUAL_LOAN_BYTES ? mt_budget_limit() - used : USUAL_LOAN_BYTES;
    uint64_t spare_bytes =
        mt_limits_room_for_collector(&scan->process->limits, mt_meminfo_room_bytes()) / room_share;
    scan->is_short_of_ram = spare_bytes && spare_bytes < bytes;
    if (scan->is_short_of_ram)
        bytes = spare_bytes > LEAST_LOAN_BYTES ? spare_bytes : LEAST_LOAN_BYTES;
    mt_budget_begin_loan(used + (size_t)bytes);
}

static const char unknown_allocator[] =
    "it has not used the malloc of glibc or musl, and no other allocator can be read";
static const char torn_records[] = "its allocator's records are damaged, or were never at rest";

/* The pauses share one limit. */
static bool stop_again(Scan *scan)
{
    mt_thaw(&scan->freeze);
    mt_array_clear(&scan->freeze.threads);
    usleep(RETRY_US);
    uint64_t spent_ms = (mt_deadline_now_us() - scan->started_us) / 1000;
    return spent_ms < scan->limit_ms &&
           mt_freeze(&scan->freeze, scan->process->pid, scan->limit_ms - (unsigned)spent_ms) == 0;
}

static MtWalkResult list_groups(Scan *scan)
{
    for (unsigned walks = 1;; walks++) {
        catch_up(scan);
        bool is_strict = scan->freeze.keeper && walks <= STRICT_WALKS;
        MtWalkResult result =
            mt_census_list(&scan->census, is_strict ? MT_WALK_STRICTLY : MT_WALK_PAST_LOCKS);
        if (result != MT_WALK_TORN || !scan->freeze.keeper || walks == MAX_WALKS)
            return result;
        if (!stop_again(scan))
            return MT_WALK_STOPPED;
    }
}

/* Beside a sample, nothing tells an old block from a new one. And a child that leaves should not
 * pay for listing what its parent could not. */
static bool may_take_census(const Scan *scan)
{
    const MtProcess *process = scan->process;
    return process->groups && (!process->sample_bytes || process->groups == MT_GROUPS_AWAITED) &&
           !(scan->is_awaited && process->groups == MT_GROUPS_UNSEEN);
}

/* Returns whether the pause is to go on. */
static bool take_census(Scan *scan)
{
    MtProcess *process = scan->process;
    process->has_unchecked_blocks = process->groups;
    if (!may_take_census(scan))
        return true;
    if (process->sample_bytes)
        return refuse(scan, "MEMTRACE_SAMPLE is set");
    if (!scan->freeze.keeper && !scan->result.had_one_thread)
        return true;
    /* The table grows now, and is no part of the loan. */
    const size_t loan_limit = mt_budget_limit();
    mt_budget_end_loan();
    mt_budget_begin_loan(loan_limit + mt_budget_target());
    MtWalkResult result = list_groups(scan);
    mt_budget_end_loan();
    borrow_memory(scan, PAUSED_ROOM_SHARE);
    if (result == MT_WALK_DONE)
        scan->access.landmarks.allocator = scan->census.walk.state;
    if (result == MT_WALK_TORN)
        return refuse(scan, torn_records);
    if (result == MT_WALK_UNKNOWN) {
        mt_groups_set_state(process, MT_GROUPS_UNSEEN);
        if (process->flags & MT_PROCESS_FLAG_INSPECTED)
            return refuse(scan, unknown_allocator);
        mt_text_copy(scan->result.shortfall, sizeof scan->result.shortfall, unknown_allocator);
    }
    if (result != MT_WALK_STOPPED)
        return true;
    process->running->outgrew_pause = true;
    scan->is_short_of_ram |= mt_budget_is_squeezed();
    return refuse_for_limit(scan);
}

static bool is_worth_a_pause(Scan *scan)
{
    const MtProcess *process = scan->process;
    if (!process->running->outgrew_pause || scan->result.cause == MT_CAUSE_REQUEST ||
        !may_take_census(scan))
        return true;
    open_directly(scan);
    scan->has_thawed = true;
    return refuse(scan, "an earlier scan took too much time or memory");
}

/* What a heap gets that was too much for the pause: its totals, and then its holders. */
static void look_without_pause(Scan *scan)
{
    MtProcess *process = scan->process;
    MtScanResult *result = &scan->result;
    MtWalkResult count = MT_WALK_TORN;
    mt_budget_end_loan();
    borrow_memory(scan,
                  process->groups == MT_GROUPS_LISTED ? PAUSED_ROOM_SHARE : UNPAUSED_ROOM_SHARE);
    scan->deadline.at_us = mt_deadline_now_us() + UNPAUSED_LIMIT_US;
    for (unsigned counts = 0; count == MT_WALK_TORN && counts < MAX_COUNTS; counts++) {
        catch_up(scan);
        count = mt_census_count(&scan->census);
    }
    if (count == MT_WALK_DONE && *result->refusal) {
        memcpy(result->shortfall, result->refusal, sizeof result->shortfall);
        *result->refusal = '\0';
        result->flags = MT_SCAN_FLAG_NOT_PAUSED | MT_SCAN_FLAG_LOWER_BOUND;
    } else if (*result->refusal && count != MT_WALK_STOPPED) {
        refuse(scan, count == MT_WALK_TORN ? torn_records : unknown_allocator);
    }
    const bool is_alone = result->flags & MT_SCAN_FLAG_NOT_PAUSED;
    MtHolders holders = { .flags = 0 };
    scan->deadline.at_us = mt_deadline_now_us() + UNPAUSED_LIMIT_US;
    mt_layout_cut_stacks(&scan->layout, &scan->access);
    if (count == MT_WALK_DONE && scan->census.has_starts && !process->sample_bytes)
        mt_rough_find_holders(&scan->census, scan->holder_rows, &holders,
                              is_alone ? &result->leaks : NULL);
    scan->deadline.at_us = 0;
    mt_address_map_clear(&scan->census.starts);
    if (holders.flags) {
        mt_holders_clear(&result->holders);
        result->holders = holders;
    }
    if (is_alone)
        mt_partial_keep_earlier_leaks(process, &result->leaks);
}

static void find_leaks(Scan *scan)
{
    bool is_read =
        is_worth_a_pause(scan) && stop_process(scan) && take_census(scan) && read_process(scan);
    thaw(scan);
    if (!is_read)
        return;

    mt_holders_summarize(&scan->graph.labeller, scan->holder_rows, &scan->result.holders);
    /* What a running thread freed meanwhile was no leak. */
    catch_up(scan);
    if (!mt_classify_rest(&scan->graph, scan->process, &scan->result.leaks, &scan->result.cycles))
        scan->result.flags |= MT_SCAN_FLAG_LOWER_BOUND;
    mt_graph_clear(&scan->graph);
    mt_index_clear(&scan->result.leaks.index);
    mt_index_clear(&scan->result.cycles.index);
    /* Each block was counted with the weight that it had then, but some have lost their owner. */
    if (scan->process->running->thinnings != scan->thinnings)
        scan->result.flags |= MT_SCAN_FLAG_LOWER_BOUND | MT_SCAN_FLAG_ESTIMATE;
    if (!scan->keeps_inherited)
        mt_inherited_subtract(scan->process, &scan->result.leaks);
    if (scan->result.flags & MT_SCAN_FLAG_LOWER_BOUND)
        mt_partial_keep_earlier_leaks(scan->process, &scan->result.leaks);
}

static void find_leaks_and_holders(Scan *scan)
{
    MtProcess *process = scan->process;
    const MtHolders *holders = &scan->result.holders;
    find_leaks(scan);
    mt_graph_clear(&scan->graph);
    bool has_holders = holders->flags && !(holders->flags & MT_HOLDERS_STOPPED);
    bool knows_no_allocator =
        scan->census.walk.read && !scan->census.walk.layout && process->groups == MT_GROUPS_UNSEEN;
    if (process->groups && !*scan->result.refusal)
        process->running->outgrew_pause = false;
    else if (process->groups && process->scans.abandoned_in_a_row)
        process->running->outgrew_pause = true;
    /* It can take many seconds, which an exit or a last snapshot should not wait for. */
    bool has_time = !scan->is_awaited && scan->result.cause != MT_CAUSE_LOW_MEMORY;
    if (may_take_census(scan) && scan->is_direct && has_time && !has_holders && !knows_no_allocator)
        look_without_pause(scan);
    if (process->groups == MT_GROUPS_AWAITED)
        mt_groups_set_state(process, MT_GROUPS_UNSEEN);
    if (*scan->result.refusal)
        return;
    read_previews(scan);
    mt_holder_names_add(process, &scan->access, &scan->layout, &scan->result);
    if (!holders->flags)
        keep_earlier_holders(scan);
}

static void measure_residency(Scan *scan)
{
    scan->deadline.at_us = mt_deadline_now_us() + SURVEY_LIMIT_US;
    if (locate_blocks(scan)) {
        bool has_layout = scan->is_direct && read_segments(scan);
        if (has_layout)
            mt_layout_cut_stacks(&scan->layout, &scan->access);
        mt_residency_measure(scan->process, &scan->live, has_layout ? &scan->access : NULL,
                             &scan->layout, &scan->census);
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
        if (!(result->flags & MT_SCAN_FLAG_NOT_PAUSED))
            scans->abandoned_in_a_row = 0;
    }
}

/* A child that leaves at once should not pay for reading all that it inherited. */
static bool has_nothing_to_find(Scan *scan)
{
    if (!scan->is_awaited || !scan->keeps_inherited)
        return false;
    const MtProcess *process = scan->process;
    return !process->sample_bytes && !process->lost_events &&
           !mt_inherited_has_own_block(process) && sees_allocator(scan);
}

/* What stays of a scan must not crowd out blocks. */
static uint32_t count_holder_rows(void)
{
    size_t target = mt_budget_target();
    size_t bytes = target > mt_budget_used() ? (target - mt_budget_used()) / 8 : 0;
    size_t rows =
        (bytes < target / 32 ? bytes : target / 32) / (sizeof(MtHolderStep) + sizeof(MtTallyRow));
    return rows < MIN_HOLDER_ROWS   ? MIN_HOLDER_ROWS
           : rows > MAX_HOLDER_ROWS ? MAX_HOLDER_ROWS
                                    : (uint32_t)rows;
}

void mt_scan(const MtScanner *scanner, MtProcess *process, MtScanCause cause)
{
    static Scan scan;
    const MtExitState *exit = &process->running->exit;
    bool is_awaited = exit->wants_scan && cause == mt_scan_awaited_cause(exit);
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
        .freeze = { .deadline = &scan.deadline,
                    .waits = &process->running->waits,
                    .doubts_filters = process->flags & MT_PROCESS_FLAG_INSPECTED },
        .live.deadline = &scan.deadline,
        .census = { .process = process,
                    .access = &scan.access,
                    .layout = &scan.layout,
                    .freeze = &scan.freeze },
        .graph = { .live = &scan.live,
                   .access = &scan.access,
                   .layout = &scan.layout,
                   .word_bytes = process->identity.pointer_bytes,
                   .cache = { .access = &scan.access, .layout = &scan.layout } },
    };
    scan.result.had_one_thread = is_awaited && has_one_thread(process);
    scan.result.heap_bytes = process->running->scanned_bytes = process->heap_bytes;
    if (has_nothing_to_find(&scan)) {
        keep_result(process, &scan.result);
        process->running->scanned_ms = mt_clock.now_ms;
        return;
    }
    /* Pages that have emptied would lengthen the pause. */
    if (mt_blocks_are_untidy(&process->running->blocks))
        mt_blocks_tidy(&process->running->blocks);
    scan.holder_rows = count_holder_rows();
    borrow_memory(&scan, PAUSED_ROOM_SHARE);
    process->running->is_scanned = true;
    find_leaks_and_holders(&scan);
    process->running->is_scanned = false;
    if (!process->sample_bytes)
        measure_residency(&scan);
    if (process->groups)
        scan.result.heap_bytes = process->running->scanned_bytes = process->heap_bytes;
    process->has_unchecked_blocks = false;
    mt_census_clear(&scan.census);
    mt_budget_end_loan();
    keep_result(process, &scan.result);

    mt_access_close(&scan.access);
    mt_layout_clear(&scan.layout);
    mt_array_clear(&scan.freeze.threads);
    mt_live_blocks_clear(&scan.live);
    /* The result says what a refusal of memory has meant, and nothing was dropped. */
    mt_budget_take_refusal();
    mt_clock_update();
    process->running->scanned_ms = mt_clock.now_ms;
}
