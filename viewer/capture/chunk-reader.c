#include "viewer/capture/chunk-reader.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
    WINDOW_BYTES = MT_MAX_CHUNK_BYTES + MT_MAX_CHUNK_HEADER_BYTES,
    READ_AHEAD_BYTES = 64 * 1024,
};

struct MvChunkReader {
    int fd;
    guint8 *window;
    guint64 window_offset;
    gsize window_bytes;
    guint8 *plain;
    ZSTD_DCtx *zstd;
};

MvChunkReader *mv_chunk_reader_new(int fd)
{
    MvChunkReader *self = g_new0(MvChunkReader, 1);
    self->fd = fd;
    self->window = g_malloc(WINDOW_BYTES);
    return self;
}

void mv_chunk_reader_free(MvChunkReader *self)
{
    close(self->fd);
    ZSTD_freeDCtx(self->zstd);
    g_free(self->window);
    g_free(self->plain);
    g_free(self);
}

int mv_chunk_reader_fd(const MvChunkReader *self)
{
    return self->fd;
}

guint64 mv_chunk_reader_size(const MvChunkReader *self)
{
    struct stat status;
    return fstat(self->fd, &status) == 0 ? (guint64)status.st_size : 0;
}

static MtCursor window_from(const MvChunkReader *self, guint64 offset)
{
    guint64 skipped = offset - self->window_offset;
    if (offset < self->window_offset || skipped > self->window_bytes)
        return mt_cursor(self->window, 0);
    return mt_cursor(self->window + skipped, self->window_bytes - skipped);
}

/* Makes the window start at `offset` and reads more. Returns the count, or a negative errno. */
static gssize read_more(MvChunkReader *self, guint64 offset)
{
    MtCursor kept = window_from(self, offset);
    self->window_bytes = mt_cursor_left(&kept);
    self->window_offset = offset;
    memmove(self->window, kept.next, self->window_bytes);

    gsize wanted = MIN(self->window_bytes + READ_AHEAD_BYTES, WINDOW_BYTES - self->window_bytes);
    gssize count = TEMP_FAILURE_RETRY(pread(self->fd, self->window + self->window_bytes, wanted,
                                            (off_t)(offset + self->window_bytes)));
    if (count < 0)
        return -errno;
    self->window_bytes += count;
    return count;
}

int mv_chunk_reader_read_header(MvChunkReader *self)
{
    gssize count = read_more(self, 0);
    MtCursor input = window_from(self, 0);
    return count < 0 ? (int)count : mt_stream_read_header(&input);
}

int mv_chunk_reader_read_chunk(MvChunkReader *self, guint64 *offset, MtChunk *out)
{
    for (;;) {
        MtCursor input = window_from(self, *offset);
        const guint8 *start = input.next;
        int status = mt_chunk_read(&input, MT_MAX_CHUNK_BYTES, out);
        if (status == 0)
            *offset += input.next - start;
        if (status != -EAGAIN)
            return status;
        gssize count = read_more(self, *offset);
        if (count <= 0)
            return count ? (int)count : -EAGAIN;
    }
}

gboolean mv_chunk_reader_unpack(MvChunkReader *self, const MtChunk *chunk, MtCursor *out)
{
    if (chunk->codec == MT_CODEC_NONE) {
        *out = mt_cursor(chunk->payload, chunk->payload_bytes);
        return TRUE;
    }
    if (chunk->codec != MT_CODEC_ZSTD)
        return FALSE;
    if (!self->zstd) {
        self->zstd = ZSTD_createDCtx();
        self->plain = g_malloc(MT_MAX_CHUNK_BYTES);
    }
    *out = mt_cursor(self->plain, chunk->plain_bytes);
    return self->zstd &&
           ZSTD_decompressDCtx(self->zstd, self->plain, chunk->plain_bytes, chunk->payload,
                               chunk->payload_bytes) == chunk->plain_bytes;
}
