#include "collector/cli/loop.h"

#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/base/watermark-boost.h"
#include "collector/ingest/death.h"
#include "collector/stream/merge-exited.h"

#include <signal.h>

enum {
    TEND_MS = 100,
    IDLE_MS = 500,
    FILE_FLUSH_MS = 500, /* Fewer, larger chunks compress better. */
    CLOCK_MS = 1000,
    GENERATIONS_MS = 3000,
    LINGER_MS = 10 * 60 * 1000,
    NOTABLE_BYTES =
        1 << 20, /* With more to give back, it watches a device that is short closely. */
};

typedef struct {
    MtCollector *collector;
    MtCommand *command;
    MtRegistryStatus status;
    uint64_t tended_ms;
    uint64_t flushed_ms;
    uint64_t clock_sent_ms;
    uint64_t generations_ms;
    unsigned perf_limit_ms;
    unsigned scan_limit_ms;
    uint64_t needed_ms; /* When there last was a process or a viewer. */
} Loop;

static bool is_due(uint64_t *last_ms, unsigned period_ms)
{
    if (mt_clock.now_ms - *last_ms < period_ms)
        return false;
    *last_ms = mt_clock.now_ms;
    return true;
}

static void send_news(Loop *loop)
{
    const MtRegistryStatus *status = &loop->status;
    mt_stream_relieve(&loop->collector->stream);
    /* `memtraced run` returns only when the file is complete, so nobody needs it sooner. */
    bool others_wait = mt_output_is_open(&loop->collector->output) &&
                       loop->collector->options->mode != MT_MODE_RUN;
    bool is_complete = others_wait && status->has_served && status->all_exited;
    bool is_urgent = mt_output_is_full(&loop->collector->output) || is_complete ||
                     mt_output_looks_complete(&loop->collector->output) ||
                     (others_wait && status->unsaved_exit);
    if (is_due(&loop->flushed_ms,
               mt_viewers_count(&loop->collector->viewers) ? TEND_MS : FILE_FLUSH_MS) ||
        is_urgent) {
        if (mt_stream_has_news(&loop->collector->stream))
            mt_stream_flush(&loop->collector->stream);
        if (is_due(&loop->clock_sent_ms, CLOCK_MS))
            mt_stream_send_clock(&loop->collector->stream);
        mt_output_write(&loop->collector->output, is_complete);
        if (mt_viewers_count(&loop->collector->viewers))
            mt_viewers_serve(&loop->collector->viewers);
        mt_merge_exited(&loop->collector->stream.sources,
                        mt_stream_unsent_epoch(&loop->collector->stream));
    }
    if (status->unsaved_exit)
        mt_registry_confirm_exits(&loop->collector->registry);
}

static bool is_told_to_stop(Loop *loop)
{
    bool interrupted = mt_doorbell_take_signal(SIGINT);
    bool hung_up = mt_doorbell_take_signal(SIGHUP);
    bool terminated = mt_doorbell_take_signal(SIGTERM);
    if (!mt_command_is_running(loop->command))
        return interrupted || hung_up || terminated;
    /* A terminal sends the other two to the command itself. */
    if (terminated)
        mt_command_stop(loop->command);
    return false;
}

static bool has_lingered(const Loop *loop)
{
    return mt_clock.now_ms - loop->needed_ms >= LINGER_MS &&
           !mt_snapshots_owe_a_death(&loop->collector->snapshots);
}

static bool is_finished(Loop *loop)
{
    bool has_work =
        !loop->status.all_gone || mt_join_socket_has_callers(&loop->collector->join_socket);
    if (has_work || mt_viewers_count(&loop->collector->viewers))
        loop->needed_ms = mt_clock.now_ms;
    switch (loop->collector->options->mode) {
    case MT_MODE_RUN:
        return !has_work && !mt_command_is_running(loop->command);
    case MT_MODE_STARTED_BY_SHIM:
        if ((mt_viewers_banner(&loop->collector->viewers) || !*loop->collector->options->output) &&
            loop->status.has_served)
            return has_lingered(loop);
        return !has_work;
    case MT_MODE_STDIO:
        return loop->status.has_served
                   ? has_lingered(loop)
                   : !has_work && !mt_viewers_has_connections(&loop->collector->viewers);
    default:
        return mt_perf_has_lost_target(&loop->collector->perf) && !has_work &&
               !mt_viewers_banner(&loop->collector->viewers);
    }
}

/* Returns whether any ring had messages. */
static bool work(Loop *loop, bool was_polling)
{
    bool is_busy = mt_registry_read_rings(&loop->collector->registry);
    mt_stream_relieve(&loop->collector->stream);
    bool tends = is_due(&loop->tended_ms, TEND_MS);
    bool has_input = mt_doorbell_take_signal(SIGIO);
    /* A process that has died gives up its memory here at once. */
    if ((has_input || tends) &&
        mt_death_read_reports(&loop->collector->model, loop->collector->deaths_fd))
        mt_registry_notice_ends(&loop->collector->registry, true);
    bool has_lost_child = mt_doorbell_take_signal(SIGCHLD);
    if (has_input || has_lost_child || tends || was_polling || !loop->status.has_served) {
        mt_join_socket_serve(&loop->collector->join_socket);
        mt_viewers_serve(&loop->collector->viewers);
    }
    if (has_lost_child)
        mt_command_reap(loop->command, false);
    mt_registry_notice_ends(&loop->collector->registry, tends);
    if (tends) {
        mt_meter_tend(&loop->collector->meter);
        mt_own_room_tend(&loop->collector->own_room, &loop->collector->meter.cgroups);
        mt_watermark_boost_tend(loop->collector->own_room.device_room_bytes);
        mt_registry_tend(&loop->collector->registry);
        mt_sources_tend(&loop->collector->stream.sources);
        mt_snapshots_tend(&loop->collector->snapshots, mt_viewers_count(&loop->collector->viewers));
        mt_scan_growers(&loop->collector->scanner);
    }
    if (mt_viewers_count(&loop->collector->viewers) &&
        is_due(&loop->generations_ms, GENERATIONS_MS))
        mt_registry_count_generations(&loop->collector->registry);
    mt_scan_those_due(&loop->collector->scanner);
    loop->scan_limit_ms = mt_scan_end_waits(&loop->collector->scanner);
    loop->perf_limit_ms = mt_perf_work(&loop->collector->perf);
    loop->status = mt_registry_status(&loop->collector->registry);
    if (loop->status.unsaved_exit)
        mt_perf_settle(&loop->collector->perf);
    send_news(loop);
    return is_busy;
}

/* A scan can take seconds, during which programs must not wait and viewers must not give up. */
static void work_during_scan(void *context, uint32_t pid)
{
    Loop *loop = context;
    mt_clock_update();
    mt_registry_read_rings(&loop->collector->registry);
    mt_scan_note_waiting(&loop->collector->scanner);
    mt_join_socket_serve_during_scan(&loop->collector->join_socket, pid);
    mt_stream_relieve(&loop->collector->stream);
    if (is_due(&loop->clock_sent_ms, CLOCK_MS)) {
        mt_stream_flush(&loop->collector->stream);
        mt_stream_send_clock(&loop->collector->stream);
    }
}

static void run(Loop *loop)
{
    for (bool polls = false;;) {
        uint32_t rings = mt_doorbell_rings();
        mt_clock_update();
        bool is_busy = work(loop, polls);
        if (is_told_to_stop(loop) || mt_join_socket_is_superseded(&loop->collector->join_socket) ||
            is_finished(loop))
            break;

        polls = mt_join_socket_needs_polling(&loop->collector->join_socket) ||
                mt_viewers_need_polling(&loop->collector->viewers);
        unsigned limit_ms = mt_viewers_count(&loop->collector->viewers) &&
                                    mt_stream_has_news(&loop->collector->stream)
                                ? TEND_MS
                                : IDLE_MS;
        if (mt_budget_is_squeezed() && mt_budget_used() > mt_budget_target() / 2 &&
            mt_budget_used() > NOTABLE_BYTES)
            limit_ms = TEND_MS;
        if (is_busy || polls || loop->status.needs_polling)
            limit_ms = MT_TICK_STEP_MS;
        if (limit_ms > loop->perf_limit_ms)
            limit_ms = loop->perf_limit_ms;
        if (limit_ms > loop->scan_limit_ms)
            limit_ms = loop->scan_limit_ms;
        if (mt_registry_arm(&loop->collector->registry, limit_ms > MT_TICK_STEP_MS))
            mt_doorbell_wait(rings, limit_ms);
    }
}

static void finish(Loop *loop)
{
    mt_registry_read_rings(&loop->collector->registry);
    mt_registry_notice_ends(&loop->collector->registry, true);
    mt_death_read_reports(&loop->collector->model, loop->collector->deaths_fd);
    mt_registry_tend(&loop->collector->registry);
    mt_registry_count_generations(&loop->collector->registry);
    mt_perf_stop(&loop->collector->perf);
    mt_snapshots_finish(&loop->collector->snapshots);
    mt_output_close(&loop->collector->output);
    mt_viewers_close(&loop->collector->viewers);
}

void mt_loop_run(MtCollector *collector, MtCommand *command)
{
    Loop loop = { .collector = collector, .command = command };
    collector->scanner = (MtScanner){ &collector->model, work_during_scan, &loop };
    mt_doorbell_show_work(true);
    run(&loop);
    finish(&loop);
    mt_doorbell_show_work(false);
    mt_watermark_boost_restore();
    collector->scanner = (MtScanner){ .model = &collector->model };
}
