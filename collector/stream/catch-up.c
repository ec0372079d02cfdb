#include "collector/stream/catch-up.h"

#include "collector/base/clock.h"
#include "collector/device/history.h"
#include "collector/encode/describe-findings.h"
#include "collector/encode/describe.h"
#include "collector/ingest/registry.h"
#include "collector/model/stacks.h"
#include "collector/perf/perf.h"

enum { STEP_BYTES = 256 << 10, NODES_PER_CHUNK = 8192, PASS_PAUSE_MS = 100 };

static bool has_room(const MtSink *sink)
{
    /* One that is about to end needs a whole pass at once, or it might never get one. */
    return !sink->error && (mt_sink_backlog(sink) < STEP_BYTES || sink->wants_end);
}

static bool send_process(MtEncoder *encoder, MtSink *sink, const MtProcess *process)
{
    MtProgress *progress = &sink->progress;
    if (process->serial != progress->process) {
        progress->process = process->serial;
        progress->site = progress->sample_site = 0;
    }
    mt_describe_process(encoder, process, progress->since_epoch);
    mt_describe_progress(encoder, process, progress->since_epoch);
    while (progress->site < process->sites.all.count && has_room(sink))
        progress->site =
            mt_describe_totals(encoder, process, progress->since_epoch, progress->site);
    if (progress->site < process->sites.all.count)
        return false;
    while (
        !mt_perf_describe_totals(encoder, process, progress->since_epoch, &progress->sample_site)) {
        if (!has_room(sink))
            return false;
    }
    mt_describe_findings(encoder, process, progress->since_epoch);
    progress->process++;
    progress->site = progress->sample_site = 0;
    return has_room(sink);
}

static bool continue_pass(MtEncoder *encoder, MtSink *sink)
{
    MtProgress *progress = &sink->progress;
    mt_describe_modules(encoder, &progress->modules_sent);
    mt_describe_marks(encoder, &mt_common_marks, 0, progress->since_epoch);
    while (progress->nodes_sent < mt_stacks_count()) {
        if (!has_room(sink))
            return false;
        mt_describe_nodes(encoder, &progress->nodes_sent, NODES_PER_CHUNK);
    }
    mt_perf_describe(encoder, progress->process ? progress->pass_epoch : progress->since_epoch);
    for (const MtProcess *process = mt_processes; process; process = process->next) {
        bool is_due = process->serial >= progress->process &&
                      process->epoch >= progress->since_epoch &&
                      (!process->folded_count || progress->is_opening);
        if (is_due && !send_process(encoder, sink, process))
            return false;
    }
    mt_system_describe(encoder, progress->since_epoch);
    mt_describe_notices(encoder, progress->since_epoch);
    return true;
}

bool mt_catch_up(MtSink *sink)
{
    MtProgress *progress = &sink->progress;
    bool starts_now = !progress->pass_epoch;
    if (starts_now) {
        progress->pass_epoch = mt_clock.epoch;
        progress->process = 0;
    }
    MtEncoder encoder = mt_encoder_for(sink);
    bool is_done = continue_pass(&encoder, sink);
    if (is_done) {
        progress->since_epoch = progress->pass_epoch;
        progress->pass_epoch = 0;
        progress->next_pass_ms = mt_clock.now_ms + PASS_PAUSE_MS;
    }
    bool is_exact = is_done && starts_now;
    if (is_exact) {
        mt_describe_moment(&encoder, MT_RECORD_SYNC, mt_clock.tick);
        progress->is_opening = false;
    }
    mt_encoder_flush(&encoder);
    return is_exact;
}
