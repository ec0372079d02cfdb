#include "collector/snapshots/schedule.h"

#include "collector/base/clock.h"
#include "collector/base/meminfo.h"
#include "collector/base/notices.h"
#include "collector/base/state-folder.h"
#include "collector/snapshots/shortage.h"
#include "common/text.h"

#include <errno.h>

enum {
    DAY_MS = 24 * 3600 * 1000,
    FIRST_TIMER_MS = 60000,
    CAUSE_WAIT_MS = 50, /* The kernel may tell why a moment after the process has gone. */
    MINOR_PAUSE_MS = 2000,
    RETRY_MS = 10000,
    WRITE_OVERHEAD_BYTES = 16 << 10, /* The file system's own. */
};

void mt_snapshots_start(MtSnapshots *snapshots, const MtSnapshotOptions *given)
{
    snapshots->options = *given;
    snapshots->order.space_bytes = snapshots->options.space_bytes;
    snapshots->credit_bytes = (int64_t)snapshots->options.daily_bytes / 4;
}

static bool can_afford(MtSnapshots *snapshots, MtOccasion occasion)
{
    int64_t full = (int64_t)snapshots->options.daily_bytes / 4;
    uint64_t minutes = (mt_clock.now_ms - snapshots->credited_ms) / 60000;
    snapshots->credited_ms += minutes * 60000;
    snapshots->credit_bytes += (int64_t)minutes * (full / (DAY_MS / 60000 / 2));
    if (snapshots->credit_bytes > full)
        snapshots->credit_bytes = full;
    return snapshots->credit_bytes > (occasion == MT_OCCASION_DEATH  ? -full
                                      : occasion >= MT_OCCASION_DUMP ? 0
                                                                     : full / 2);
}

static void want(MtSnapshots *snapshots, MtOccasion occasion, const MtProcess *subject)
{
    if (occasion < snapshots->pending)
        return;
    snapshots->pending = occasion;
    mt_text_copy(snapshots->pending_subject, sizeof snapshots->pending_subject,
                 subject ? subject->identity.name : "");
}

static void look_for_deaths(MtSnapshots *snapshots, bool is_last_chance)
{
    for (MtProcess *process = snapshots->scanner->model->processes; process;
         process = process->next) {
        if (process->running || !process->end || process->end_is_noted || process->merged_count ||
            (mt_clock.tick < process->end_tick + CAUSE_WAIT_MS && !is_last_chance))
            continue;
        process->end_is_noted = true;
        bool is_major = mt_process_has_failed_gravely(process);
        if (process->state_flags & MT_STATE_FLAG_OUT_OF_MEMORY)
            mt_notice("the kernel killed %s (pid %u) for lack of memory", process->identity.name,
                      process->pid);
        if (!mt_process_has_died(process) && !is_major)
            continue;
        snapshots->owes_death = true;
        want(snapshots, is_major ? MT_OCCASION_DEATH : MT_OCCASION_MINOR_DEATH, process);
    }
}

static bool has_running_process(const MtSnapshots *snapshots)
{
    MT_FOR_EACH_RUNNING (process, snapshots->scanner->model) {
        if (!process->end)
            return true;
    }
    return false;
}

static void look_at_limit(MtSnapshots *snapshots, const MtLimit *limit, uint64_t *low_bytes)
{
    if (!mt_shortage_has_deepened(limit, low_bytes))
        return;
    MtProcess *grower = mt_shortage_find_grower(snapshots->scanner->model, limit);
    if (grower)
        mt_scan_for_low_memory(snapshots->scanner, grower);
    want(snapshots, MT_OCCASION_LOW_MEMORY, grower);
}

static void look_at_memory(MtSnapshots *snapshots)
{
    const MtLimit ram = { .kind = MT_LIMIT_RAM,
                          .most = mt_meminfo_installed_bytes(),
                          .room = mt_meminfo_room_bytes() };
    if (ram.room)
        look_at_limit(snapshots, &ram, &snapshots->low_bytes);
    for (uint32_t i = 0; i < snapshots->cgroups->all.count; i++) {
        MtCgroup *group = &snapshots->cgroups->all.items[i];
        if (group->limit.kind == MT_LIMIT_CGROUP_MEMORY)
            look_at_limit(snapshots, &group->limit, &group->low_bytes);
    }
}

/* Young runs get theirs early: after one minute, two, four and so on. */
static bool timer_is_due(const MtSnapshots *snapshots)
{
    uint64_t pause_ms = snapshots->saved_ms > FIRST_TIMER_MS ? snapshots->saved_ms : FIRST_TIMER_MS;
    return mt_clock.now_ms - snapshots->saved_ms >=
           (pause_ms < snapshots->options.period_ms ? pause_ms : snapshots->options.period_ms);
}

static void start(MtSnapshots *snapshots, MtStoredKind kind)
{
    snapshots->order.kind = kind;
    memcpy(snapshots->order.subject, snapshots->pending_subject, sizeof snapshots->order.subject);
    snapshots->saving = snapshots->pending;
    snapshots->pending = MT_OCCASION_NONE;
    snapshots->saved_ms = mt_clock.now_ms;
    if (kind == MT_STORED_DEATH)
        mt_saver_spend_reserve(&snapshots->saver);
    mt_saver_start_saving(&snapshots->saver, &snapshots->order);
}

static void start_pending(MtSnapshots *snapshots)
{
    static const MtStoredKind kinds[] = {
        [MT_OCCASION_TIMER] = MT_STORED_TIMER, [MT_OCCASION_MINOR_DEATH] = MT_STORED_EARLY_DEATH,
        [MT_OCCASION_DUMP] = MT_STORED_DUMP,   [MT_OCCASION_LOW_MEMORY] = MT_STORED_LOW_MEMORY,
        [MT_OCCASION_DEATH] = MT_STORED_DEATH,
    };
    if (can_afford(snapshots, snapshots->pending))
        start(snapshots, kinds[snapshots->pending]);
    else if (snapshots->pending != MT_OCCASION_TIMER)
        mt_notice("a snapshot has to wait: MEMTRACE_SNAPSHOT_WRITES is used up for now");
}

/* Tells viewers what is in the state folder now. */
static void announce(MtSnapshots *snapshots)
{
    static MtStoredList now;
    mt_store_list(&now);
    for (MtSink *sink = snapshots->saver.stream->sinks; sink; sink = sink->next) {
        MtEncoder encoder = mt_encoder_for(sink);
        if (!sink->is_file && !sink->has_end)
            mt_store_describe(&encoder, &snapshots->announced, &now);
    }
    snapshots->announced = now;
}

static void take_result(MtSnapshots *snapshots, bool waits)
{
    MtSaved saved;
    if (!mt_saver_take_result(&snapshots->saver, waits, &saved))
        return;
    if (saved.size >= 0) {
        snapshots->order.run = saved.run;
        snapshots->credit_bytes -= saved.size + WRITE_OVERHEAD_BYTES;
        snapshots->owes_death &= snapshots->pending >= MT_OCCASION_MINOR_DEATH;
        announce(snapshots);
        return;
    }
    mt_notice("cannot save a snapshot in %s: %s", mt_state_folder_path(),
              saved.size == -EFBIG ? "MEMTRACE_SNAPSHOT_SPACE is too small"
                                   : strerror((int)-saved.size));
    /* Each failure may have written to the flash too. */
    snapshots->credit_bytes -= WRITE_OVERHEAD_BYTES;
    snapshots->retry_ms = mt_clock.now_ms + RETRY_MS;
    if (snapshots->saving > snapshots->pending && snapshots->saving != MT_OCCASION_TIMER) {
        snapshots->pending = snapshots->saving;
        memcpy(snapshots->pending_subject, snapshots->order.subject,
               sizeof snapshots->pending_subject);
    }
}

void mt_snapshots_tend(MtSnapshots *snapshots, bool has_viewers)
{
    take_result(snapshots, false);
    look_for_deaths(snapshots, false);
    snapshots->owes_death &= !has_viewers;
    if (!snapshots->options.period_ms)
        return;
    if (!mt_saver_is_saving(&snapshots->saver) && mt_budget_used() < mt_budget_target() &&
        has_running_process(snapshots))
        mt_saver_keep_reserve(&snapshots->saver);
    look_at_memory(snapshots);
    if (timer_is_due(snapshots))
        want(snapshots, MT_OCCASION_TIMER, NULL);
    bool is_too_soon = snapshots->pending == MT_OCCASION_MINOR_DEATH &&
                       snapshots->saving == MT_OCCASION_MINOR_DEATH &&
                       mt_clock.now_ms - snapshots->saved_ms < MINOR_PAUSE_MS;
    if (snapshots->pending && !is_too_soon && !mt_saver_is_saving(&snapshots->saver) &&
        mt_clock.now_ms >= snapshots->retry_ms)
        start_pending(snapshots);
}

void mt_snapshots_attach_viewer(MtSnapshots *snapshots, MtSink *sink)
{
    announce(snapshots);
    mt_stream_attach(snapshots->saver.stream, sink,
                     snapshots->order.run ? snapshots->order.run
                                          : mt_store_next_run(&snapshots->announced));
    MtEncoder encoder = mt_encoder_for(sink);
    mt_store_describe(&encoder, NULL, &snapshots->announced);
}

bool mt_snapshots_dump(MtSnapshots *snapshots, int fd)
{
    want(snapshots, MT_OCCASION_DUMP, NULL);
    return mt_saver_send(&snapshots->saver, fd,
                         snapshots->options.space_bytes / MT_SNAPSHOTS_IN_SPACE);
}

bool mt_snapshots_owe_a_death(const MtSnapshots *snapshots)
{
    return snapshots->owes_death;
}

void mt_snapshots_finish(MtSnapshots *snapshots)
{
    take_result(snapshots, true);
    look_for_deaths(snapshots, true);
    if (!snapshots->options.period_ms)
        return;
    bool has_news = snapshots->pending > MT_OCCASION_TIMER || has_running_process(snapshots) ||
                    mt_clock.now_ms >= FIRST_TIMER_MS;
    if (snapshots->pending > MT_OCCASION_TIMER && can_afford(snapshots, snapshots->pending))
        start_pending(snapshots);
    else if (has_news && can_afford(snapshots, MT_OCCASION_DUMP))
        start(snapshots, MT_STORED_SHUTDOWN);
    take_result(snapshots, true);
}
