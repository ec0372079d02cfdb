#include "viewer/capture/names-writer.h"

#include "common/chunk.h"
#include "viewer/base/files.h"

#include <errno.h>
#include <zstd.h>

enum { FULL_CHUNK_BYTES = MT_MAX_CHUNK_BYTES / 2, ZSTD_LEVEL = 9 };

struct MvNamesWriter {
    int fd;
    int failure;     /* An errno. */
    GHashTable *ids; /* Of strings. */
    GByteArray *strings;
    GByteArray *names;
    guint heading_bytes; /* The start of `names`, which each chunk of a module repeats. */
};

MvNamesWriter *mv_names_writer_new(int fd)
{
    MvNamesWriter *self = g_new0(MvNamesWriter, 1);
    self->fd = fd;
    self->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->strings = g_byte_array_new();
    self->names = g_byte_array_new();
    return self;
}

static void put(GByteArray *out, guint64 value)
{
    guint8 bytes[MT_MAX_VARINT_BYTES];
    g_byte_array_append(out, bytes, mt_varint_put(bytes, value) - bytes);
}

static void flush(MvNamesWriter *self, guint64 kind, GByteArray *plain, guint kept_bytes)
{
    if (plain->len == kept_bytes)
        return;
    gsize room = ZSTD_compressBound(plain->len);
    g_autofree guint8 *stored = g_malloc(room);
    g_autofree guint8 *bytes = g_malloc(room + MT_MAX_CHUNK_HEADER_BYTES);
    gsize size = ZSTD_compress(stored, room, plain->data, plain->len, ZSTD_LEVEL);
    MtChunk chunk = { kind, MT_CODEC_ZSTD, plain->len, stored, size };
    if (ZSTD_isError(size))
        chunk = (MtChunk){ kind, MT_CODEC_NONE, plain->len, plain->data, plain->len };
    MtWriter writer = mt_writer(bytes, room + MT_MAX_CHUNK_HEADER_BYTES);
    mt_chunk_write(&writer, &chunk);
    if (!self->failure && !mv_write_all(self->fd, bytes, writer.size))
        self->failure = errno;
    g_byte_array_set_size(plain, kept_bytes);
}

static void put_string(MvNamesWriter *self, const char *text)
{
    guint id = text ? GPOINTER_TO_UINT(g_hash_table_lookup(self->ids, text)) : 0;
    if (text && !id) {
        id = g_hash_table_size(self->ids) + 1;
        g_hash_table_insert(self->ids, g_strdup(text), GUINT_TO_POINTER(id));
        gsize length = strnlen(text, MV_MAX_PACKED_STRING_BYTES);
        put(self->strings, length);
        g_byte_array_append(self->strings, (const guint8 *)text, length);
        if (self->strings->len >= FULL_CHUNK_BYTES)
            flush(self, MV_CHUNK_STRINGS, self->strings, 0);
    }
    put(self->names, id);
}

static void flush_both(MvNamesWriter *self)
{
    flush(self, MV_CHUNK_STRINGS, self->strings, 0);
    flush(self, MV_CHUNK_NAMES, self->names, self->heading_bytes);
}

void mv_names_writer_begin_module(MvNamesWriter *self, guint32 module, MvSymbolLevel level,
                                  const char *warning)
{
    flush_both(self);
    g_byte_array_set_size(self->names, 0);
    put(self->names, module);
    put(self->names, level);
    put_string(self, warning);
    self->heading_bytes = self->names->len;
}

void mv_names_writer_add(MvNamesWriter *self, guint64 address, gboolean is_return_address,
                         const MvLocation *locations, guint count)
{
    count = MIN(count, MV_MAX_PACKED_LOCATIONS);
    put(self->names, address);
    put(self->names, is_return_address != FALSE);
    put(self->names, locations[count - 1].start);
    put(self->names, count);
    for (guint i = 0; i < count; i++) {
        put_string(self, locations[i].function);
        put_string(self, locations[i].file);
        put(self->names, locations[i].line);
    }
    if (self->names->len >= FULL_CHUNK_BYTES)
        flush_both(self);
}

gboolean mv_names_writer_finish(MvNamesWriter *self)
{
    flush_both(self);
    int failure = self->failure;
    g_hash_table_unref(self->ids);
    g_byte_array_unref(self->strings);
    g_byte_array_unref(self->names);
    g_free(self);
    errno = failure;
    return !failure;
}
