#include "viewer/input/chunk-writer.h"

#include "common/chunk.h"
#include "viewer/base/files.h"

#include <errno.h>
#include <zstd.h>

enum { QUEUE_BYTES = 192 * 1024, SPARE_BYTES = 64 * 1024, ZSTD_LEVEL = 1 };

void mv_chunk_writer_init(MvChunkWriter *self, int fd)
{
    *self = (MvChunkWriter){ .fd = fd };
    for (MvQueue queue = 0; queue < MV_QUEUES; queue++)
        self->queues[queue] = mt_writer(g_malloc(QUEUE_BYTES), QUEUE_BYTES);
}

void mv_chunk_writer_clear(MvChunkWriter *self)
{
    for (MvQueue queue = 0; queue < MV_QUEUES; queue++)
        g_free(self->queues[queue].data);
}

static void write_chunk(MvChunkWriter *self, MtChunkKind kind, const guint8 *plain, gsize size)
{
    MtChunk chunk = { kind, MT_CODEC_NONE, size, plain, size };
    g_autofree guint8 *stored = kind == MT_CHUNK_EVENTS ? g_malloc(size) : NULL;
    gsize stored_bytes = stored ? ZSTD_compress(stored, size, plain, size, ZSTD_LEVEL) : 0;
    if (stored && !ZSTD_isError(stored_bytes))
        chunk = (MtChunk){ kind, MT_CODEC_ZSTD, size, stored, stored_bytes };
    g_autofree guint8 *bytes = g_malloc(size + MT_MAX_CHUNK_HEADER_BYTES);
    MtWriter writer = mt_writer(bytes, size + MT_MAX_CHUNK_HEADER_BYTES);
    mt_chunk_write(&writer, &chunk);
    if (!self->failure && !mv_write_all(self->fd, bytes, writer.size))
        self->failure = errno;
}

void mv_chunk_writer_flush(MvChunkWriter *self)
{
    static const MtChunkKind kinds[MV_QUEUES] = { MT_CHUNK_RECORDS, MT_CHUNK_NODES,
                                                  MT_CHUNK_SITES,   MT_CHUNK_EVENTS,
                                                  MT_CHUNK_FLOORS,  MT_CHUNK_RECORDS };
    for (MvQueue queue = 0; queue < MV_QUEUES; queue++) {
        MtWriter *writer = &self->queues[queue];
        if (writer->size)
            write_chunk(self, kinds[queue], writer->data, writer->size);
        writer->size = 0;
    }
}

MtWriter *mv_chunk_writer_queue(MvChunkWriter *self, MvQueue queue)
{
    if (mt_writer_room(&self->queues[queue]) < SPARE_BYTES)
        mv_chunk_writer_flush(self);
    return &self->queues[queue];
}

void mv_chunk_writer_write_end(MvChunkWriter *self)
{
    write_chunk(self, MT_CHUNK_END, NULL, 0);
}
