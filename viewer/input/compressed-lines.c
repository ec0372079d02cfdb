#include "viewer/input/compressed-lines.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>
#include <zstd.h>

enum { INPUT_BYTES = 64 * 1024 };

struct MvCompressedLines {
    int fd;
    guint64 offset;
    GConverter *gzip;
    ZSTD_DStream *zstd;
    guint8 stored[INPUT_BYTES];
    ZSTD_inBuffer input;
    char text[MV_MAX_LINE_BYTES];
    gsize start;
    gsize end;
};

MvCompressedLines *mv_compressed_lines_new(int fd)
{
    MvCompressedLines *self = g_new0(MvCompressedLines, 1);
    self->fd = fd;
    self->input.src = self->stored;
    guint32 magic = 0;
    gboolean has_magic = pread(fd, &magic, sizeof magic, 0) == sizeof magic;
    if (has_magic && GUINT32_FROM_LE(magic) == ZSTD_MAGICNUMBER)
        self->zstd = ZSTD_createDStream();
    else if (has_magic && memcmp(&magic, "\x1f\x8b", 2) == 0)
        self->gzip = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
    return self;
}

void mv_compressed_lines_free(MvCompressedLines *self)
{
    g_clear_object(&self->gzip);
    ZSTD_freeDStream(self->zstd);
    g_free(self);
}

static gboolean fail(GError **error, const char *cause)
{
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, cause);
    return FALSE;
}

static gboolean gunzip(MvCompressedLines *self, GError **error)
{
    gsize taken = 0, made = 0;
    g_autoptr(GError) failure = NULL;
    GConverterResult result = g_converter_convert(
        self->gzip, self->stored + self->input.pos, self->input.size - self->input.pos,
        self->text + self->end, sizeof self->text - self->end, 0, &taken, &made, &failure);
    self->input.pos += taken;
    self->end += made;
    if (result == G_CONVERTER_FINISHED)
        g_converter_reset(self->gzip); /* Another member may follow. */
    return !failure || g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT) ||
           fail(error, failure->message);
}

static gboolean unpack(MvCompressedLines *self, GError **error)
{
    if (self->gzip)
        return gunzip(self, error);
    if (self->zstd) {
        ZSTD_outBuffer output = { self->text, sizeof self->text, self->end };
        gsize status = ZSTD_decompressStream(self->zstd, &output, &self->input);
        self->end = output.pos;
        return !ZSTD_isError(status) || fail(error, ZSTD_getErrorName(status));
    }
    gsize count = MIN(self->input.size - self->input.pos, sizeof self->text - self->end);
    memcpy(self->text + self->end, self->stored + self->input.pos, count);
    self->input.pos += count;
    self->end += count;
    return TRUE;
}

static gboolean refill(MvCompressedLines *self, GError **error)
{
    memmove(self->text, self->text + self->start, self->end - self->start);
    gsize kept = self->end -= self->start;
    self->start = 0;
    if (kept == sizeof self->text)
        return fail(error, _("a line is longer than 1 MiB"));
    for (gboolean is_at_end = FALSE; self->end == kept && !is_at_end;) {
        if (self->input.pos == self->input.size) {
            gssize count = pread(self->fd, self->stored, sizeof self->stored, (off_t)self->offset);
            if (count < 0)
                return fail(error, g_strerror(errno));
            self->offset += count;
            self->input = (ZSTD_inBuffer){ self->stored, count, 0 };
            is_at_end = count == 0;
        }
        if (!unpack(self, error))
            return FALSE;
    }
    return self->end > kept;
}

const char *mv_compressed_lines_next(MvCompressedLines *self, GError **error)
{
    char *newline;
    while (!(newline = memchr(self->text + self->start, '\n', self->end - self->start))) {
        if (!refill(self, error))
            return NULL;
    }
    const char *line = self->text + self->start;
    *newline = '\0';
    self->start = newline + 1 - self->text;
    return line;
}

guint64 mv_compressed_lines_offset(const MvCompressedLines *self)
{
    return self->offset;
}
