#include "collector/stream/catch-up.h"

#include "collector/base/clock.h"
#include "collector/encode/describe-findings.h"
#include "collector/encode/describe.h"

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
        progress->site = progress->source = progress->source_position = 0;
    }
    mt_describe_process(encoder, process, progress->since_epoch);
    mt_describe_progress(encoder, process, progress->since_epoch);
    while (progress->site < process->sites.all.count && has_room(sink))
        progress->site =
            mt_describe_totals(encoder, process, progress->since_epoch, progress->site);
    if (progress->site < process->sites.all.count)
        return false;
    while (progress->source < MT_SOURCE_COUNT) {
        const MtStreamSource *source = &mt_sources[progress->source];
        if (!source->describe_process ||
            source->describe_process(encoder, process, progress->since_epoch,
                                     &progress->source_position)) {
            progress->source++;
            progress->source_position = 0;
        } else if (!has_room(sink)) {
            return false;
        }
    }
    progress->process++;
    progress->site = progress->source = progress->source_position = 0;
    return has_room(sink);
}

static bool continue_pass(const MtSources *sources, MtEncoder *encoder, MtSink *sink)
{
    MtProgress *progress = &sink->progress;
    mt_describe_modules(sources->model, encoder, &progress->modules_sent);
    mt_describe_marks(encoder, &sources->model->marks, 0, progress->since_epoch);
    while (progress->nodes_sent < mt_stacks_count(&sources->model->stacks)) {
        if (!has_room(sink))
            return false;
        mt_describe_nodes(sources->model, encoder, &progress->nodes_sent, NODES_PER_CHUNK);
    }
    MT_FOR_EACH_SOURCE (source) {
        if (source->describe)
            source->describe(sources, encoder,
                             progress->process ? progress->pass_epoch : progress->since_epoch);
    }
    for (const MtProcess *process = sources->model->processes; process; process = process->next) {
        bool is_due = process->serial >= progress->process &&
                      process->epoch >= progress->since_epoch &&
                      (!process->merged_count || progress->is_opening);
        if (is_due && !send_process(encoder, sink, process))
            return false;
    }
    return true;
}

bool mt_catch_up(const MtSources *sources, MtSink *sink)
{
    MtProgress *progress = &sink->progress;
    bool starts_now = !progress->pass_epoch;
    if (starts_now) {
        progress->pass_epoch = mt_clock.epoch;
        progress->process = 0;
    }
    MtEncoder encoder = mt_encoder_for(sink);
    bool is_done = continue_pass(sources, &encoder, sink);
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
