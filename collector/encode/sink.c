#include "collector/encode/sink.h"

#include "collector/base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { END_CHUNK_BYTES = 8, KEPT_CAPACITY = 320 << 10, MAX_BACKLOG_BYTES = 64 << 20 };

/* The queue is bounded by its users, and must work when the memory budget is spent. */
static bool make_room(MtSink *sink, size_t size, MtWriter *out)
{
    size_t backlog = mt_sink_backlog(sink);
    if (!backlog)
        sink->empty_at_ms = sink->moved_at_ms = mt_clock.now_ms;
    if (sink->queue_start && size > sink->queue_capacity - sink->queue_end) {
        memmove(sink->queue, &sink->queue[sink->queue_start], backlog);
        sink->queue_start = 0;
        sink->queue_end = backlog;
    }
    if (size > sink->queue_capacity - sink->queue_end) {
        size_t capacity = backlog + backlog / 2 + size;
        uint8_t *queue = backlog < MAX_BACKLOG_BYTES ? realloc(sink->queue, capacity) : NULL;
        if (!queue) {
            sink->error = -ENOMEM;
            return false;
        }
        sink->queue = queue;
        sink->queue_capacity = capacity;
    }
    *out = mt_writer(&sink->queue[sink->queue_end], size);
    return true;
}

void mt_sink_init(MtSink *sink, int fd, bool is_file)
{
    *sink = (MtSink){
        .fd = fd,
        .is_file = is_file,
        .progress.is_opening = true,
        .total_bytes = MT_STREAM_HEADER_BYTES,
        .limit_bytes = UINT64_MAX,
    };
    MtWriter writer;
    if (make_room(sink, MT_STREAM_HEADER_BYTES, &writer)) {
        mt_stream_write_header(&writer);
        sink->queue_end += writer.size;
    }
}

static void free_queue(MtSink *sink)
{
    free(sink->queue);
    sink->queue = NULL;
    sink->queue_start = sink->queue_end = sink->queue_capacity = 0;
}

void mt_sink_clear(MtSink *sink)
{
    free_queue(sink);
    free(sink->frame);
    sink->frame = NULL;
}

void mt_sink_seal(MtSink *sink, MtCipher *cipher)
{
    sink->frame = calloc(1, sizeof *sink->frame);
    if (sink->frame)
        sink->frame->cipher = cipher;
    else
        sink->error = -ENOMEM;
}

void mt_sink_add(MtSink *sink, const MtChunk *chunk)
{
    uint64_t most_bytes = MT_MAX_CHUNK_HEADER_BYTES + chunk->payload_bytes + END_CHUNK_BYTES;
    if (chunk->kind != MT_CHUNK_END &&
        (sink->is_full |= sink->total_bytes + most_bytes > sink->limit_bytes))
        return;
    /* An end in the middle would make a file that is cut just there look complete. */
    if (sink->has_end && sink->is_file) {
        mt_sink_write(sink);
        lseek(sink->fd, -END_CHUNK_BYTES, SEEK_CUR);
        sink->total_bytes -= END_CHUNK_BYTES;
    }
    sink->has_end = false;
    MtWriter writer;
    if (sink->error || !make_room(sink, MT_MAX_CHUNK_HEADER_BYTES + chunk->payload_bytes, &writer))
        return;
    mt_chunk_write(&writer, chunk);
    sink->total_bytes += writer.size;
    sink->queue_end += writer.size;
    if (mt_sink_backlog(sink) > KEPT_CAPACITY / 8)
        mt_sink_write(sink);
}

void mt_sink_add_end(MtSink *sink)
{
    if (!sink->has_end)
        mt_sink_add(sink, &(MtChunk){ .kind = MT_CHUNK_END });
    sink->has_end = true;
}

static ssize_t write_clear(MtSink *sink)
{
    ssize_t written = write(sink->fd, &sink->queue[sink->queue_start], mt_sink_backlog(sink));
    sink->queue_start += written > 0 ? (size_t)written : 0;
    return written;
}

/* Bytes are encrypted only as they leave, because a rewind may still drop those in the queue. */
static ssize_t write_sealed(MtSink *sink)
{
    MtFrame *frame = sink->frame;
    if (!frame->plain_bytes) {
        size_t backlog = mt_sink_backlog(sink);
        frame->plain_bytes = backlog < MT_MAX_FRAME_BYTES ? backlog : MT_MAX_FRAME_BYTES;
        MtCursor plain = mt_cursor(&sink->queue[sink->queue_start], frame->plain_bytes);
        frame->unwritten =
            mt_cursor(frame->bytes, mt_frame_seal(frame->cipher, plain, frame->bytes));
    }
    ssize_t written = write(sink->fd, frame->unwritten.next, mt_cursor_left(&frame->unwritten));
    frame->unwritten.next += written > 0 ? written : 0;
    if (!mt_cursor_left(&frame->unwritten)) {
        sink->queue_start += frame->plain_bytes;
        frame->plain_bytes = 0;
    }
    return written;
}

void mt_sink_write(MtSink *sink)
{
    while (!sink->error && sink->fd >= 0 && mt_sink_backlog(sink)) {
        ssize_t written = sink->frame ? write_sealed(sink) : write_clear(sink);
        if (written < 0 && errno == EAGAIN)
            return;
        if (written < 0 && errno != EINTR)
            sink->error = -errno;
        if (written > 0)
            sink->moved_at_ms = mt_clock.now_ms;
    }
    sink->queue_start = sink->queue_end = 0;
    if (sink->queue_capacity > KEPT_CAPACITY)
        free_queue(sink);
}

const MtRewind *mt_sink_first_rewind(const MtSink *sink)
{
    uint64_t written =
        sink->total_bytes - mt_sink_backlog(sink) + (sink->frame ? sink->frame->plain_bytes : 0);
    for (uint32_t i = 0; i < sink->rewind_count; i++) {
        if (sink->rewinds[i].position >= written)
            return &sink->rewinds[i];
    }
    return NULL;
}

void mt_sink_offer_rewind(MtSink *sink, const MtRewind *end)
{
    const MtRewind *first = mt_sink_first_rewind(sink);
    uint32_t count = first ? sink->rewind_count - (uint32_t)(first - sink->rewinds) : 0;
    if (count)
        memmove(sink->rewinds, first, count * sizeof *first);
    uint64_t distance = count ? end->position - sink->rewinds[count - 1].position : UINT64_MAX;
    if (!distance)
        sink->rewinds[count - 1] = *end;
    else if (distance >= MT_REWIND_SPACING_BYTES && count < MT_MAX_REWINDS)
        sink->rewinds[count++] = *end;
    sink->rewind_count = count;
}

void mt_sink_rewind(MtSink *sink, const MtRewind *place)
{
    sink->queue_end -= (size_t)(sink->total_bytes - place->position);
    sink->total_bytes = place->position;
    sink->rewind_count = 0;
}
