#include "tests/viewer/builder.h"

#include "viewer/base/files.h"

#include <sys/mman.h>
#include <zstd.h>

Builder *builder_new(void)
{
    Builder *self = g_new0(Builder, 1);
    self->bytes = g_byte_array_new();
    self->payload = g_byte_array_new();
    guint8 header[MT_STREAM_HEADER_BYTES];
    MtWriter writer = mt_writer(header, sizeof header);
    mt_stream_write_header(&writer);
    g_byte_array_append(self->bytes, header, writer.size);
    return self;
}

void builder_free(Builder *self)
{
    g_byte_array_unref(self->bytes);
    g_byte_array_unref(self->payload);
    g_free(self);
}

void builder_flush(Builder *self)
{
    if (!self->kind)
        return;
    gsize size = self->payload->len, room = ZSTD_compressBound(size);
    MtChunk chunk = { self->kind, MT_CODEC_NONE, size, self->payload->data, size };
    g_autofree guint8 *packed = g_malloc(room);
    if (self->compresses) {
        chunk.codec = MT_CODEC_ZSTD;
        chunk.payload = packed;
        chunk.payload_bytes = ZSTD_compress(packed, room, self->payload->data, size, 1);
    }
    gsize start = self->bytes->len;
    g_byte_array_set_size(self->bytes, start + room + MT_MAX_CHUNK_HEADER_BYTES);
    MtWriter writer = mt_writer(self->bytes->data + start, self->bytes->len - start);
    mt_chunk_write(&writer, &chunk);
    g_byte_array_set_size(self->bytes, start + writer.size);
    g_byte_array_set_size(self->payload, 0);
    self->kind = 0;
    self->tick = self->process = 0;
}

void builder_put(Builder *self, MtChunkKind kind, const guint64 *values, gsize count)
{
    if (kind != self->kind)
        builder_flush(self);
    self->kind = kind;
    for (gsize i = 0; i < count; i++) {
        guint8 bytes[MT_MAX_VARINT_BYTES];
        g_byte_array_append(self->payload, bytes, mt_varint_put(bytes, values[i]) - bytes);
    }
}

void builder_segment(Builder *self, guint64 collector, guint64 tick)
{
    BUILDER_RECORD(self, MT_RECORD_SEGMENT, FIELD(MT_SEGMENT_COLLECTOR), collector,
                   FIELD(MT_SEGMENT_TICK), tick);
}

void builder_process(Builder *self, guint64 serial, guint64 start_tick)
{
    BUILDER_RECORD(self, MT_RECORD_PROCESS, FIELD(MT_PROCESS_SERIAL), serial, FIELD(MT_PROCESS_PID),
                   100 + serial, FIELD(MT_PROCESS_START_TICK), start_tick);
}

void builder_node(Builder *self, guint64 id, guint64 parent, MtHow how, guint64 address)
{
    if (self->kind != MT_CHUNK_NODES)
        BUILDER_PUT(self, MT_CHUNK_NODES, id);
    BUILDER_PUT(self, MT_CHUNK_NODES, id - parent, how, address);
}

void builder_site(Builder *self, guint64 process, guint64 site, guint64 node, MtSiteKind kind)
{
    BUILDER_PUT(self, MT_CHUNK_SITES, process, site, 1, node << 1, 0, kind);
}

void builder_move(Builder *self, guint64 process, guint64 tick)
{
    builder_put(self, MT_CHUNK_EVENTS, NULL, 0);
    if (tick != self->tick)
        BUILDER_PUT(self, MT_CHUNK_EVENTS, (tick - self->tick) << MT_EVENT_BITS | MT_EVENT_TICK);
    if (process != self->process)
        BUILDER_PUT(self, MT_CHUNK_EVENTS, process << MT_EVENT_BITS | MT_EVENT_PROCESS);
    self->tick = tick;
    self->process = process;
}

void builder_end(Builder *self)
{
    builder_put(self, MT_CHUNK_END, NULL, 0);
    builder_flush(self);
}

MvCapture *open_bytes(const guint8 *bytes, gsize size, const MvSliceLimits *limits)
{
    int fd = memfd_create("capture", MFD_CLOEXEC);
    if (fd < 0 || !mv_write_all(fd, bytes, size))
        g_error("could not make a file in memory");
    g_autoptr(MvCapture) capture = mv_capture_new(fd, "test");
    if (limits)
        capture->slices->limits = *limits;
    return mv_capture_update(capture, G_MAXINT64, NULL) ? g_steal_pointer(&capture) : NULL;
}
