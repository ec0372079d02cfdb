#include "collector/stream/stream.h"

#include "collector/encode/describe-findings.h"
#include "collector/encode/describe.h"
#include "collector/stream/catch-up.h"

enum {
    MAX_LIVE_BACKLOG_BYTES = sizeof(void *) == 4 ? 320 << 10 : 1 << 20,
    MAX_LIVE_DELAY_MS = 2000
};

static void update_demand(MtStream *stream)
{
    MtEvents *events = &stream->sources.model->events;
    events->are_wanted = false;
    for (const MtSink *sink = stream->sinks; sink && !events->have_gap; sink = sink->next)
        events->are_wanted |= sink->is_live && !sink->error;
}

static bool has_news(const MtProcess *process)
{
    return mt_is_unsent(process->epoch) && !process->merged_count;
}

bool mt_stream_has_news(const MtStream *stream)
{
    const MtMarks *marks = &stream->sources.model->marks;
    if (marks->count && mt_is_unsent(marks->items[marks->count - 1].epoch))
        return true;
    MT_FOR_EACH_SOURCE (source) {
        if (source->has_news && source->has_news(&stream->sources))
            return true;
    }
    const MtProcess *process = stream->sources.model->processes;
    while (process && !has_news(process))
        process = process->next;
    return process;
}

static void send_progress(MtEncoder *encoder, const MtProcess *process)
{
    mt_describe_progress(encoder, process, mt_clock.epoch);
    MT_FOR_EACH_SOURCE (source) {
        if (!source->describe_events)
            mt_source_describe_whole_process(source, encoder, process, mt_clock.epoch);
    }
}

static void send_news(MtStream *stream, const MtEvents *events)
{
    MtEncoder encoder = mt_encoder_for_live(stream->sinks);
    mt_describe_modules(stream->sources.model, &encoder, &stream->modules_sent);
    mt_describe_marks(&encoder, &stream->sources.model->marks, 0, mt_clock.epoch);
    for (const MtProcess *process = stream->sources.model->processes; process;
         process = process->next) {
        if (has_news(process))
            mt_describe_process(&encoder, process, mt_clock.epoch);
    }
    mt_describe_nodes(stream->sources.model, &encoder, &stream->nodes_sent, UINT32_MAX);
    for (const MtProcess *process = stream->sources.model->processes; process;
         process = process->next) {
        if (has_news(process))
            mt_describe_sites(&encoder, process, process->announced_sites);
    }
    for (const MtEventChunk *chunk = events->full_chunks; chunk; chunk = chunk->next)
        mt_encoder_send(&encoder, MT_CHUNK_EVENTS, chunk->bytes, chunk->size);
    mt_encoder_send(&encoder, MT_CHUNK_EVENTS, events->bytes, events->size);
    MT_FOR_EACH_SOURCE (source) {
        if (source->describe_events)
            source->describe_events(&stream->sources, &encoder);
        else if (source->describe)
            source->describe(&stream->sources, &encoder, mt_clock.epoch);
    }
    for (const MtProcess *process = stream->sources.model->processes; process;
         process = process->next) {
        if (has_news(process))
            send_progress(&encoder, process);
    }
    mt_encoder_flush(&encoder);
}

static MtRewind here(const MtStream *stream, const MtSink *sink)
{
    return (MtRewind){
        sink->total_bytes,
        stream->flushed_tick,
        { .since_epoch = mt_clock.epoch,
          .modules_sent = stream->modules_sent,
          .nodes_sent = stream->nodes_sent },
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

static void stop_events_if_slow(MtStream *stream, MtSink *sink)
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
    stop_events(sink, first ? *first : here(stream, sink));
}

void mt_stream_flush(MtStream *stream)
{
    MtEvents *events = &stream->sources.model->events;
    for (MtSink *sink = stream->sinks; sink; sink = sink->next) {
        MtRewind end = here(stream, sink);
        if (sink->is_live && !sink->is_file)
            mt_sink_offer_rewind(sink, &end);
    }
    if (events->are_wanted || events->have_gap)
        send_news(stream, events);
    stream->modules_sent = mt_modules_count(&stream->sources.model->modules);
    stream->nodes_sent = mt_stacks_count(&stream->sources.model->stacks);
    for (MtProcess *process = stream->sources.model->processes; process; process = process->next)
        process->announced_sites = process->sites.all.count;
    mt_clock.epoch++;
    stream->flushed_tick = mt_clock.tick;

    for (MtSink *sink = stream->sinks; sink; sink = sink->next) {
        stop_events_if_slow(stream, sink);
        if (!events->have_gap || !sink->is_live)
            continue;
        /* What changed without events did so in the epoch that has just ended. */
        MtRewind place = here(stream, sink);
        place.progress.since_epoch--;
        stop_events(sink, place);
    }
    mt_events_clear(events);
    update_demand(stream);
}

void mt_stream_serve(MtStream *stream, MtSink *sink)
{
    mt_sink_write(sink);
    if (sink->is_live && sink->wants_end)
        mt_stream_flush(stream);
    bool is_due = sink->wants_end || sink->progress.pass_epoch ||
                  mt_clock.now_ms >= sink->progress.next_pass_ms;
    if (!sink->is_live && (sink->is_file || !sink->has_end) && !mt_sink_backlog(sink) && is_due) {
        mt_stream_flush(stream);
        sink->is_live = mt_catch_up(&stream->sources, sink) ||
                        (sink->wants_end && mt_catch_up(&stream->sources, sink));
    }
    if (sink->is_live && sink->wants_end) {
        mt_sink_add_end(sink);
        sink->is_live = false;
    }
    update_demand(stream);
    mt_sink_write(sink);
}

void mt_stream_relieve(MtStream *stream)
{
    if (mt_events_are_urgent(&stream->sources.model->events))
        mt_stream_flush(stream);
    for (MtSink *sink = stream->sinks; sink; sink = sink->next) {
        if (sink->is_file && !sink->is_live)
            mt_stream_serve(stream, sink);
    }
}

void mt_stream_attach(MtStream *stream, MtSink *sink, uint32_t run)
{
    MtEncoder encoder = mt_encoder_for(sink);
    mt_describe_segment(&encoder, stream->id, MT_REASON_NONE, run);
    mt_encoder_flush(&encoder);
    sink->next = stream->sinks;
    stream->sinks = sink;
}

void mt_stream_detach(MtStream *stream, MtSink *sink)
{
    MtSink **link = &stream->sinks;
    while (*link != sink)
        link = &(*link)->next;
    *link = sink->next;
    update_demand(stream);
}

void mt_stream_send_clock(MtStream *stream)
{
    for (MtSink *sink = stream->sinks; sink; sink = sink->next) {
        if (sink->is_file || !sink->is_live || mt_sink_backlog(sink))
            continue;
        MtEncoder encoder = mt_encoder_for(sink);
        mt_describe_moment(&encoder, MT_RECORD_CLOCK, mt_clock.tick);
        mt_encoder_flush(&encoder);
        mt_sink_write(sink);
    }
}

uint32_t mt_stream_unsent_epoch(const MtStream *stream)
{
    uint32_t oldest = mt_clock.epoch;
    for (const MtSink *sink = stream->sinks; sink; sink = sink->next) {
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
