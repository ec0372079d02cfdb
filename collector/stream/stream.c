#include "collector/stream/stream.h"

#include "collector/base/notices.h"
#include "collector/device/history.h"
#include "collector/encode/describe-findings.h"
#include "collector/encode/describe.h"
#include "collector/ingest/registry.h"
#include "collector/model/events.h"
#include "collector/model/modules.h"
#include "collector/model/stacks.h"
#include "collector/perf/perf.h"
#include "collector/snapshots/schedule.h"
#include "collector/stream/catch-up.h"

enum {
    MAX_LIVE_BACKLOG_BYTES = sizeof(void *) == 4 ? 320 << 10 : 1 << 20,
    MAX_LIVE_DELAY_MS = 2000
};

static MtSink *sinks;
static uint64_t stream_id;
static uint32_t modules_sent;
static uint32_t nodes_sent;
static uint64_t flushed_tick;
static MtStoredList announced;

static void update_demand(void)
{
    mt_events.are_wanted = false;
    for (const MtSink *sink = sinks; sink; sink = sink->next)
        mt_events.are_wanted |= sink->is_live && !sink->error;
}

/* Each flush ends an epoch, so what has this one is unsent. */
static bool has_news(const MtProcess *process)
{
    return process->epoch == mt_clock.epoch && !process->folded_count;
}

bool mt_stream_has_news(void)
{
    const MtMarks *marks = &mt_common_marks;
    if (marks->count && marks->items[marks->count - 1].epoch == mt_clock.epoch)
        return true;
    if (mt_system_has_news(mt_clock.epoch))
        return true;
    const MtNotice *notice;
    for (size_t i = 0; (notice = mt_notice_at(i)); i++) {
        if (notice->epoch == mt_clock.epoch)
            return true;
    }
    const MtProcess *process = mt_processes;
    while (process && !has_news(process))
        process = process->next;
    return process || mt_perf_has_news();
}

static void send_news(const uint8_t *events, size_t events_bytes)
{
    MtEncoder encoder = mt_encoder_for_live(sinks);
    mt_describe_modules(&encoder, &modules_sent);
    mt_describe_marks(&encoder, &mt_common_marks, 0, mt_clock.epoch);
    for (const MtProcess *process = mt_processes; process; process = process->next) {
        if (has_news(process))
            mt_describe_process(&encoder, process, mt_clock.epoch);
    }
    mt_describe_nodes(&encoder, &nodes_sent, UINT32_MAX);
    for (const MtProcess *process = mt_processes; process; process = process->next) {
        if (has_news(process))
            mt_describe_sites(&encoder, process, process->announced_sites);
    }
    mt_encoder_send(&encoder, MT_CHUNK_EVENTS, events, events_bytes);
    mt_perf_describe_news(&encoder);
    for (const MtProcess *process = mt_processes; process; process = process->next) {
        if (has_news(process)) {
            mt_describe_progress(&encoder, process, mt_clock.epoch);
            mt_describe_findings(&encoder, process, mt_clock.epoch);
        }
    }
    mt_system_describe(&encoder, mt_clock.epoch);
    mt_describe_notices(&encoder, mt_clock.epoch);
    mt_encoder_flush(&encoder);
}

static MtRewind here(const MtSink *sink)
{
    return (MtRewind){
        sink->total_bytes,
        flushed_tick,
        { .since_epoch = mt_clock.epoch, .modules_sent = modules_sent, .nodes_sent = nodes_sent },
    };
}

static void stop_events(MtSink *sink, MtRewind place)
{
    mt_sink_rewind(sink, &place);
    sink->is_live = false;
    sink->progress = place.progress;
    MtEncoder encoder = mt_encoder_for(sink);
    mt_describe_moment(&encoder, MT_RECORD_GAP, place.tick);
    mt_encoder_flush(&encoder);
}

static void stop_events_if_slow(MtSink *sink)
{
    if (sink->is_file || !sink->is_live || !mt_sink_backlog(sink))
        return;
    mt_sink_write(sink);
    size_t backlog = mt_sink_backlog(sink);
    if (backlog <= MAX_LIVE_BACKLOG_BYTES &&
        (!backlog || mt_clock.now_ms - sink->empty_at_ms <= MAX_LIVE_DELAY_MS))
        return;
    /* On a slow link, the events that are queued would keep the totals waiting for minutes. */
    const MtRewind *first = mt_sink_first_rewind(sink);
    stop_events(sink, first ? *first : here(sink));
}

void mt_stream_flush(void)
{
    const uint8_t *events;
    size_t events_bytes = mt_events_take(&events);
    for (MtSink *sink = sinks; sink; sink = sink->next) {
        MtRewind end = here(sink);
        if (sink->is_live && !sink->is_file)
            mt_sink_offer_rewind(sink, &end);
    }
    if (mt_events.are_wanted)
        send_news(events, events_bytes);
    modules_sent = mt_modules_count();
    nodes_sent = mt_stacks_count();
    for (MtProcess *process = mt_processes; process; process = process->next)
        process->announced_sites = process->sites.all.count;
    mt_clock.epoch++;
    flushed_tick = mt_clock.tick;

    for (MtSink *sink = sinks; sink; sink = sink->next)
        stop_events_if_slow(sink);
    update_demand();
}

void mt_stream_init(uint64_t collector_id)
{
    stream_id = collector_id;
    mt_events.send = mt_stream_flush;
}

void mt_stream_serve(MtSink *sink)
{
    mt_sink_write(sink);
    bool is_due = sink->wants_end || sink->progress.pass_epoch ||
                  mt_clock.now_ms >= sink->progress.next_pass_ms;
    if (!sink->is_live && (sink->is_file || !sink->has_end) && !mt_sink_backlog(sink) && is_due) {
        mt_stream_flush();
        sink->is_live = mt_catch_up(sink) || (sink->wants_end && mt_catch_up(sink));
    } else if (sink->is_live && sink->wants_end) {
        mt_stream_flush();
    }
    if (sink->is_live && sink->wants_end) {
        mt_sink_add_end(sink);
        sink->is_live = false;
    }
    update_demand();
    mt_sink_write(sink);
}

void mt_stream_interrupt(void)
{
    mt_stream_flush();
    for (MtSink *sink = sinks; sink; sink = sink->next) {
        if (sink->is_live)
            stop_events(sink, here(sink));
    }
    update_demand();
}

void mt_stream_resume(void)
{
    for (MtSink *sink = sinks; sink; sink = sink->next) {
        mt_stream_serve(sink);
    }
}

uint64_t mt_stream_id(void)
{
    return stream_id;
}

void mt_stream_announce_snapshots(void)
{
    static MtStoredList now;
    mt_store_list(&now);
    for (MtSink *sink = sinks; sink; sink = sink->next) {
        MtEncoder encoder = mt_encoder_for(sink);
        if (!sink->is_file && !sink->has_end)
            mt_store_describe(&encoder, &announced, &now);
    }
    announced = now;
}

void mt_stream_attach(MtSink *sink)
{
    if (!sink->is_file)
        mt_stream_announce_snapshots();
    MtEncoder encoder = mt_encoder_for(sink);
    mt_describe_segment(&encoder, stream_id, MT_REASON_NONE,
                        sink->is_file ? 0 : mt_snapshots_run(&announced));
    mt_encoder_flush(&encoder);
    if (!sink->is_file)
        mt_store_describe(&encoder, NULL, &announced);
    sink->next = sinks;
    sinks = sink;
    mt_stream_serve(sink);
}

void mt_stream_detach(MtSink *sink)
{
    MtSink **link = &sinks;
    while (*link != sink)
        link = &(*link)->next;
    *link = sink->next;
    update_demand();
}

void mt_stream_send_clock(void)
{
    for (MtSink *sink = sinks; sink; sink = sink->next) {
        if (sink->is_file || !sink->is_live || mt_sink_backlog(sink))
            continue;
        MtEncoder encoder = mt_encoder_for(sink);
        mt_describe_moment(&encoder, MT_RECORD_CLOCK, mt_clock.tick);
        mt_encoder_flush(&encoder);
        mt_sink_write(sink);
    }
}

uint32_t mt_stream_unsent_epoch(void)
{
    uint32_t oldest = mt_clock.epoch;
    for (const MtSink *sink = sinks; sink; sink = sink->next) {
        /* Merging while a segment opens would count a process twice. */
        uint32_t epoch = sink->progress.is_opening ? 0 : sink->progress.since_epoch;
        const MtRewind *first = mt_sink_first_rewind(sink);
        if (sink->is_live)
            epoch =
                first && sink->total_bytes > first->position ? first->progress.since_epoch : oldest;
        if (!sink->has_end && epoch < oldest)
            oldest = epoch;
    }
    return oldest;
}
