#include "collector/perf/log.h"

#include "collector/base/clock.h"
#include "collector/perf/state.h"
#include "collector/perf/tracee-threads.h"
#include "common/text.h"

enum {
    BYTES_PER_SECOND = 256 << 10,
    MAX_ROWS_BYTES = 256,        /* Of one sample, with the rows that introduce it. */
    MAX_VALUES_BYTES = 20 << 10, /* The kernel's records have 8 KiB at most. */
};

struct MtLogChunk {
    MtLogChunk *next;
    size_t taken_bytes;
    size_t size;
    size_t public_size; /* The values come after that. */
    uint8_t bytes[];
};

static void begin_chunk(MtPerfLog *log)
{
    log->chunk++;
    log->time_us = log->names_hash = 0;
    log->rows = mt_writer(log->row_bytes, sizeof log->row_bytes);
    log->values = mt_writer(log->value_bytes, sizeof log->value_bytes);
}

static void drop_chunks(MtPerfLog *log)
{
    for (MtLogChunk *chunk; (chunk = log->full_chunks);) {
        log->full_chunks = chunk->next;
        mt_budget_give_back(chunk, chunk->taken_bytes);
    }
}

/* Without memory its samples are lost, which their numbers will show. */
static void end_chunk(MtPerfLog *log)
{
    size_t size = log->rows.size + log->values.size;
    MtLogChunk **link = &log->full_chunks;
    while (*link)
        link = &(*link)->next;
    size_t taken_bytes = sizeof(MtLogChunk) + MT_MAX_VARINT_BYTES + size;
    if (size && (*link = mt_budget_take(taken_bytes))) {
        (*link)->taken_bytes = taken_bytes;
        MtWriter writer = mt_writer((*link)->bytes, MT_MAX_VARINT_BYTES + size);
        mt_writer_varint(&writer, log->rows.size);
        mt_writer_bytes(&writer, log->rows.data, log->rows.size);
        (*link)->public_size = writer.size;
        mt_writer_bytes(&writer, log->values.data, log->values.size);
        (*link)->size = writer.size;
    }
    begin_chunk(log);
}

/* What nobody took in its epoch may name nodes that a new receiver does not have yet. */
static void drop_old_rows(MtPerfLog *log)
{
    if (log->chunk && mt_is_unsent(log->epoch))
        return;
    drop_chunks(log);
    begin_chunk(log);
    mt_mark_changed(&log->epoch);
}

static void make_room(MtPerfLog *log)
{
    drop_old_rows(log);
    if (mt_writer_room(&log->rows) < MAX_ROWS_BYTES ||
        mt_writer_room(&log->values) < MAX_VALUES_BYTES + MT_MAX_VARINT_BYTES)
        end_chunk(log);
    if (!log->rows.size)
        mt_writer_varint(&log->rows, mt_clock.tick);
}

static void write_row(MtPerfLog *log, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mt_writer_varint(&log->rows, numbers[i]);
}

#define WRITE_ROW(log, ...) \
    write_row(log, (const uint64_t[]){ __VA_ARGS__ }, MT_COUNT(((const uint64_t[]){ __VA_ARGS__ })))

static void write_left_out(MtPerf *perf, MtPerfEvent *event)
{
    if (!event->log.left_out)
        return;
    make_room(&perf->log);
    WRITE_ROW(&perf->log, MT_LOG_LEFT_OUT, event->id, event->log.number, event->log.left_out);
    event->log.left_out = 0;
}

void mt_perf_log_loss(MtPerf *perf, uint64_t count)
{
    if (!perf->model->events.are_wanted)
        return;
    make_room(&perf->log);
    WRITE_ROW(&perf->log, MT_LOG_LOST, count);
}

static void write_task(MtPerfLog *log, MtPerfTracee *tracee, uint32_t tid)
{
    char names[2][MT_COMM_BYTES] = { "" };
    mt_text_copy(names[0], sizeof names[0],
                 *tracee->name || !tracee->process ? tracee->name : tracee->process->identity.name);
    MtPerfThread *thread = mt_perf_thread_get(tracee, tid);
    if (thread && !mt_perf_thread_learn_name(tracee, thread))
        mt_text_copy(thread->name, sizeof thread->name, names[0]);
    mt_text_copy(names[1], sizeof names[1], thread ? thread->name : "");
    uint64_t hash = mt_hash_bytes(tracee->pid, names, sizeof names) | 1;
    if (log->tid == tid && log->names_hash == hash)
        return;
    log->tid = tid;
    log->names_hash = hash;
    WRITE_ROW(log, MT_LOG_TASK, tracee->pid, tid);
    mt_perf_write_string(&log->rows, names[0]);
    mt_perf_write_string(&log->rows, names[1]);
}

static void write_value(MtPerf *perf, MtPerfEvent *event, const MtPerfField *field, MtCursor raw,
                        MtWriter *out)
{
    MtCursor bytes = mt_perf_field_bytes(field, raw);
    if (field->form == MT_KEY_TEXT) {
        /* A string that the kernel could not read lacks even its NUL. */
        MtCursor text = mt_perf_field_text(bytes);
        mt_writer_varint(out, mt_cursor_left(&bytes) ? mt_cursor_left(&text) + 1 : 0);
        mt_writer_bytes(out, text.next, mt_cursor_left(&text));
    } else if (field->form == MT_KEY_LIST) {
        size_t count = mt_cursor_left(&bytes) / field->item_bytes;
        for (mt_writer_varint(out, count); count; count--)
            mt_writer_varint(
                out, mt_perf_field_number(mt_cursor_take(&bytes, field->item_bytes), false));
    } else if (field->form == MT_KEY_KERNEL_ADDRESS) {
        /* As a key, it gets its symbol sent, and only once. */
        mt_perf_key_of(perf, field, raw, &event->log.named_addresses);
        mt_writer_varint(out, mt_kallsyms_offset(perf, mt_perf_field_number(bytes, false)));
    } else if (field->form == MT_KEY_SIGNED || field->form == MT_KEY_SYSCALL) {
        mt_writer_signed(out, (int64_t)mt_perf_field_number(bytes, field->is_signed));
    } else {
        mt_writer_varint(out, mt_perf_field_number(bytes, false));
    }
}

static void write_values(MtPerf *perf, MtPerfEvent *event, MtCursor raw)
{
    const MtPerfFields *fields = &event->source.fields;
    MtWriter *all = &perf->log.values;
    /* They are made a little further on, and moved once their length is known. */
    MtWriter values = mt_writer(all->data + all->size + MT_MAX_VARINT_BYTES, MAX_VALUES_BYTES);
    for (unsigned i = 0; i < fields->count; i++)
        write_value(perf, event, &fields->all[i], raw, &values);
    size_t size = values.overflowed ? 0 : values.size;
    mt_writer_varint(all, size);
    memmove(all->data + all->size, values.data, size);
    all->size += size;
}

static bool is_over_limit(MtPerfLog *log)
{
    if (log->second != mt_clock.now_ms / 1000) {
        log->second = mt_clock.now_ms / 1000;
        log->spent_bytes = 0;
    }
    return log->spent_bytes >= BYTES_PER_SECOND;
}

void mt_perf_log_add(MtPerf *perf, MtPerfEvent *event, MtPerfTracee *tracee,
                     const MtPerfIdentity *identity, uint32_t node, MtCursor raw)
{
    MtPerfLog *log = &perf->log;
    MtLoggedEvent *logged = &event->log;
    /* To log our own calls would cause more of them. */
    if (event->source.attr.type == MT_TYPE_TRACEPOINT && tracee->pid == perf->own_pid)
        return;
    mt_mark_changed(&event->counter_epoch);
    if (!perf->model->events.are_wanted || is_over_limit(log)) {
        logged->left_out += perf->model->events.are_wanted;
        logged->number++;
        return;
    }
    write_left_out(perf, event);
    make_room(log);
    size_t before_bytes = log->rows.size + log->values.size;
    if (logged->chunk != log->chunk || logged->written_number != logged->number)
        WRITE_ROW(log, MT_LOG_NUMBER, event->id, logged->number);
    logged->chunk = log->chunk;
    logged->written_number = ++logged->number;
    write_task(log, tracee, identity->tid);
    WRITE_ROW(log, MT_LOG_SAMPLE, event->id, node);
    uint64_t time_us = identity->time_ns / 1000;
    mt_writer_signed(&log->rows, (int64_t)(time_us - log->time_us));
    log->time_us = time_us;
    write_values(perf, event, raw);
    log->spent_bytes += log->rows.size + log->values.size - before_bytes;
}

static bool is_trusted(const MtSink *sink)
{
    return sink->is_file || sink->is_trusted;
}

static bool is_untrusted(const MtSink *sink)
{
    return !is_trusted(sink);
}

static void send_chunks(const MtPerfLog *log, MtSink *sinks, bool (*is_for)(const MtSink *),
                        bool with_values)
{
    while (sinks && !(sinks->is_live && is_for(sinks)))
        sinks = sinks->next;
    MtEncoder encoder = mt_encoder_for_live(sinks);
    encoder.is_for = is_for;
    for (const MtLogChunk *chunk = log->full_chunks; sinks && chunk; chunk = chunk->next)
        mt_encoder_send(&encoder, (MtChunkKind)MT_CHUNK_SAMPLE_LOG, chunk->bytes,
                        with_values ? chunk->size : chunk->public_size);
}

void mt_perf_log_send(MtPerf *perf, MtEncoder *encoder)
{
    MtPerfLog *log = &perf->log;
    for (MtPerfEvent *event = perf->events.first; event; event = event->next)
        write_left_out(perf, event);
    drop_old_rows(log);
    end_chunk(log);
    mt_encoder_flush(encoder);
    send_chunks(log, encoder->sinks, is_trusted, true);
    send_chunks(log, encoder->sinks, is_untrusted, perf->consent == MT_CONSENT_ALL);
    drop_chunks(log);
}
