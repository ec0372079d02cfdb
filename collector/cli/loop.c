#include "collector/cli/loop.h"

#include "collector/base/clock.h"
#include "collector/base/doorbell.h"
#include "collector/cli/command.h"
#include "collector/device/history.h"
#include "collector/ingest/death.h"
#include "collector/ingest/registry.h"
#include "collector/perf/perf.h"
#include "collector/scan/scan.h"
#include "collector/server/join-socket.h"
#include "collector/server/viewers.h"
#include "collector/snapshots/output.h"
#include "collector/snapshots/schedule.h"
#include "collector/stream/merge-exited.h"
#include "collector/stream/stream.h"

#include <signal.h>

enum {
    TEND_MS = 100,
    IDLE_MS = 500,
    FILE_FLUSH_MS = 500, /* Fewer, larger chunks compress better. */
    CLOCK_MS = 1000,
    GENERATIONS_MS = 3000,
    LINGER_MS = 10 * 60 * 1000,
};

typedef struct {
    const MtOptions *options;
    MtCensus census;
    uint64_t tended_ms;
    uint64_t flushed_ms;
    uint64_t clock_sent_ms;
    uint64_t generations_ms;
    unsigned perf_limit_ms;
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
    const MtCensus *census = &loop->census;
    /* `memtraced run` returns only when the file is complete, so nobody needs it sooner. */
    bool others_wait = mt_output_is_open() && loop->options->mode != MT_MODE_RUN;
    bool is_complete = others_wait && census->has_served && census->all_exited;
    bool is_urgent = mt_output_is_full() || is_complete || mt_output_looks_complete() ||
                     (others_wait && census->unsaved_exit);
    if (is_due(&loop->flushed_ms, mt_viewers_count() ? TEND_MS : FILE_FLUSH_MS) || is_urgent) {
        if (mt_stream_has_news())
            mt_stream_flush();
        if (is_due(&loop->clock_sent_ms, CLOCK_MS))
            mt_stream_send_clock();
        mt_output_write(is_complete);
        if (mt_viewers_count())
            mt_viewers_serve();
        mt_fold_exited(mt_stream_unsent_epoch());
    }
    if (census->unsaved_exit)
        mt_registry_confirm_exits();
}

static bool is_told_to_stop(void)
{
    bool interrupted = mt_doorbell_take_signal(SIGINT);
    bool hung_up = mt_doorbell_take_signal(SIGHUP);
    bool terminated = mt_doorbell_take_signal(SIGTERM);
    if (!mt_command_is_running())
        return interrupted || hung_up || terminated;
    /* A terminal sends the other two to the command itself. */
    if (terminated)
        mt_command_signal(SIGTERM);
    return false;
}

static bool is_finished(Loop *loop)
{
    bool has_work = !loop->census.all_gone || mt_reception_has_callers();
    if (has_work || mt_viewers_count())
        loop->needed_ms = mt_clock.now_ms;
    switch (loop->options->mode) {
    case MT_MODE_RUN:
        return !has_work && !mt_command_is_running();
    case MT_MODE_STARTED_BY_SHIM:
        if ((mt_viewers_banner() || !*loop->options->output) && loop->census.has_served)
            return mt_clock.now_ms - loop->needed_ms >= LINGER_MS && !mt_snapshots_owe_a_death();
        return !has_work;
    case MT_MODE_STDIO:
        return !mt_viewers_has_connections();
    default:
        return mt_perf_has_lost_target() && !has_work && !mt_viewers_banner();
    }
}

/* Returns whether any ring had messages. */
static bool work(Loop *loop, bool was_polling)
{
    bool is_busy = mt_registry_read_rings();
    bool tends = is_due(&loop->tended_ms, TEND_MS);
    if (mt_doorbell_take_signal(SIGIO) || tends || was_polling || !loop->census.has_served) {
        mt_reception_serve();
        mt_viewers_serve();
    }
    if (mt_doorbell_take_signal(SIGCHLD))
        mt_command_reap(false);
    mt_registry_notice_ends(tends);
    if (tends) {
        mt_death_tend();
        mt_registry_tend();
        mt_system_tend();
        mt_snapshots_tend();
    }
    if (mt_viewers_count() && is_due(&loop->generations_ms, GENERATIONS_MS))
        mt_registry_count_generations();
    mt_scan_those_due();
    loop->perf_limit_ms = mt_perf_work();
    loop->census = mt_registry_census();
    if (loop->census.unsaved_exit)
        mt_perf_settle();
    send_news(loop);
    return is_busy;
}

void mt_loop_run(const MtOptions *options)
{
    Loop loop = { .options = options };
    for (bool polls = false;;) {
        uint32_t rings = mt_doorbell_rings();
        mt_clock_update();
        bool is_busy = work(&loop, polls);
        if (is_told_to_stop() || mt_reception_is_superseded() || is_finished(&loop))
            break;

        polls = mt_reception_needs_polling() || mt_viewers_need_polling();
        unsigned limit_ms = mt_viewers_count() && mt_stream_has_news() ? TEND_MS : IDLE_MS;
        if (is_busy || polls || loop.census.needs_polling)
            limit_ms = MT_TICK_STEP_MS;
        if (limit_ms > loop.perf_limit_ms)
            limit_ms = loop.perf_limit_ms;
        if (mt_registry_arm(limit_ms > MT_TICK_STEP_MS))
            mt_doorbell_wait(rings, limit_ms);
    }
    mt_registry_read_rings();
    mt_registry_notice_ends(true);
    mt_death_tend();
    mt_registry_tend();
    mt_registry_count_generations();
    mt_perf_stop();
    mt_snapshots_finish();
    mt_output_close();
    mt_viewers_close();
}
