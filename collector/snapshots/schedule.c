#include "collector/snapshots/schedule.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/notices.h"
#include "collector/base/state-folder.h"
#include "collector/ingest/registry.h"
#include "collector/scan/scan.h"
#include "collector/server/viewers.h"
#include "collector/snapshots/saver.h"
#include "collector/stream/stream.h"
#include "common/text.h"

#include <errno.h>

enum {
    DAY_MS = 24 * 3600 * 1000,
    FIRST_TIMER_MS = 60000,
    CAUSE_WAIT_MS = 50, /* The kernel may tell why a moment after the process has gone. */
    MINOR_PAUSE_MS = 2000,
    RETRY_MS = 10000,
    SMALL_RAM_BYTES = 128 << 20,
    MIN_LOW_BYTES = 256 << 10,
    WRITE_OVERHEAD_BYTES = 16 << 10, /* The file system's own. */
};

/* In rising order of importance. */
typedef enum { NOTHING, TIMER, MINOR_DEATH, DUMP, LOW_MEMORY, DEATH } Occasion;

static MtSnapshotOptions options;
static MtStoreOrder order;
static Occasion pending;
static char pending_subject[sizeof order.subject];
static Occasion saving;
static uint64_t saved_ms;
static uint64_t retry_ms;
static uint64_t low_bytes;
static bool owes_death;

/* It starts at a quarter of a day's budget, gains half in a day, and may go a quarter into debt. */
static int64_t credit_bytes;
static uint64_t credited_ms;

/* Some MiB of what the kernel calls available can never be had, which on a small device is much. */
static uint64_t first_low_bytes(void)
{
    uint64_t ram_bytes = mt_memory_installed();
    return ram_bytes / (ram_bytes <= SMALL_RAM_BYTES ? 4 : 8);
}

void mt_snapshots_init(const MtSnapshotOptions *given)
{
    options = *given;
    order.space_bytes = options.space_bytes;
    credit_bytes = (int64_t)options.daily_bytes / 4;
    low_bytes = first_low_bytes();
}

static bool can_afford(Occasion occasion)
{
    int64_t full = (int64_t)options.daily_bytes / 4;
    uint64_t minutes = (mt_clock.now_ms - credited_ms) / 60000;
    credited_ms += minutes * 60000;
    credit_bytes += (int64_t)minutes * (full / (DAY_MS / 60000 / 2));
    if (credit_bytes > full)
        credit_bytes = full;
    return credit_bytes > (occasion == DEATH ? -full : occasion >= DUMP ? 0 : full / 2);
}

static void want(Occasion occasion, const MtProcess *subject)
{
    if (occasion < pending)
        return;
    pending = occasion;
    mt_text_copy(pending_subject, sizeof pending_subject, subject ? subject->identity.name : "");
}

static void look_for_deaths(bool is_last_chance)
{
    for (MtProcess *process = mt_processes; process; process = process->next) {
        if (process->running || !process->end || process->end_is_noted || process->folded_count ||
            (mt_clock.tick < process->end_tick + CAUSE_WAIT_MS && !is_last_chance))
            continue;
        process->end_is_noted = true;
        bool is_major = mt_process_has_failed_gravely(process);
        if (process->state_flags & MT_STATE_FLAG_OUT_OF_MEMORY)
            mt_notice("the kernel killed %s (pid %u) for lack of memory", process->identity.name,
                      process->pid);
        if (!mt_process_has_died(process) && !is_major)
            continue;
        owes_death = true;
        want(is_major ? DEATH : MINOR_DEATH, process);
    }
}

static MtProcess *find_largest(void)
{
    MtProcess *largest = NULL;
    for (MtProcess *process = mt_processes; process; process = process->next) {
        if (process->running && !process->end &&
            (!largest || process->heap_bytes + process->mapped_bytes >
                             largest->heap_bytes + largest->mapped_bytes))
            largest = process;
    }
    return largest;
}

/* Once at the first mark, and again at each half of it. */
static void look_at_memory(void)
{
    uint64_t available_bytes = mt_meminfo_available_bytes();
    uint64_t highest_bytes = first_low_bytes();
    if (available_bytes / 4 > low_bytes)
        low_bytes = available_bytes / 2 < highest_bytes ? available_bytes / 2 : highest_bytes;
    if (!available_bytes || available_bytes >= low_bytes || low_bytes < MIN_LOW_BYTES)
        return;
    while (low_bytes > available_bytes)
        low_bytes /= 2;
    MtProcess *largest = find_largest();
    if (largest)
        mt_scan_for_low_memory(largest);
    want(LOW_MEMORY, largest);
}

/* Young runs get theirs early: after one minute, two, four and so on. */
static bool timer_is_due(void)
{
    uint64_t pause_ms = saved_ms > FIRST_TIMER_MS ? saved_ms : FIRST_TIMER_MS;
    return mt_clock.now_ms - saved_ms >=
           (pause_ms < options.period_ms ? pause_ms : options.period_ms);
}

static void start(MtStoredKind kind)
{
    order.kind = kind;
    memcpy(order.subject, pending_subject, sizeof order.subject);
    saving = pending;
    pending = NOTHING;
    saved_ms = mt_clock.now_ms;
    mt_saver_start_saving(&order);
}

static void start_pending(void)
{
    static const MtStoredKind kinds[] = {
        [TIMER] = MT_STORED_TIMER, [MINOR_DEATH] = MT_STORED_EARLY_DEATH,
        [DUMP] = MT_STORED_DUMP,   [LOW_MEMORY] = MT_STORED_LOW_MEMORY,
        [DEATH] = MT_STORED_DEATH,
    };
    if (can_afford(pending))
        start(kinds[pending]);
    else if (pending != TIMER)
        mt_notice("a snapshot has to wait: MEMTRACE_SNAPSHOT_WRITES is used up for now");
}

static void take_result(bool waits)
{
    MtSaved saved;
    if (!mt_saver_take_result(waits, &saved))
        return;
    if (saved.size >= 0) {
        order.run = saved.run;
        credit_bytes -= saved.size + WRITE_OVERHEAD_BYTES;
        owes_death &= pending >= MINOR_DEATH;
        mt_stream_announce_snapshots();
        return;
    }
    mt_notice("cannot save a snapshot in %s: %s", mt_state_folder_path(),
              saved.size == -EFBIG ? "MEMTRACE_SNAPSHOT_SPACE is too small"
                                   : strerror((int)-saved.size));
    /* Each failure may have written to the flash too. */
    credit_bytes -= WRITE_OVERHEAD_BYTES;
    retry_ms = mt_clock.now_ms + RETRY_MS;
    if (saving > pending && saving != TIMER) {
        pending = saving;
        memcpy(pending_subject, order.subject, sizeof pending_subject);
    }
}

void mt_snapshots_tend(void)
{
    take_result(false);
    look_for_deaths(false);
    owes_death &= !mt_viewers_count();
    if (!options.period_ms)
        return;
    look_at_memory();
    if (timer_is_due())
        want(TIMER, NULL);
    bool is_too_soon = pending == MINOR_DEATH && saving == MINOR_DEATH &&
                       mt_clock.now_ms - saved_ms < MINOR_PAUSE_MS;
    if (pending && !is_too_soon && !mt_saver_is_saving() && mt_clock.now_ms >= retry_ms)
        start_pending();
}

uint32_t mt_snapshots_run(const MtStoredList *stored)
{
    return order.run ? order.run : mt_store_next_run(stored);
}

bool mt_snapshots_dump(int fd)
{
    want(DUMP, NULL);
    return mt_saver_send(fd, options.space_bytes / MT_SNAPSHOTS_IN_SPACE);
}

bool mt_snapshots_owe_a_death(void)
{
    return owes_death;
}

void mt_snapshots_finish(void)
{
    take_result(true);
    look_for_deaths(true);
    if (!options.period_ms)
        return;
    bool has_news = pending > TIMER || find_largest() || mt_clock.now_ms >= FIRST_TIMER_MS;
    if (pending > TIMER && can_afford(pending))
        start_pending();
    else if (has_news && can_afford(DUMP))
        start(MT_STORED_SHUTDOWN);
    take_result(true);
}
