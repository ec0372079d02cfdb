#include "viewer/capture/pack.h"

#include "viewer/capture/files.h"
#include "viewer/capture/packed-names.h"

#include <glib/gi18n.h>
#include <zstd.h>

enum { FULL_CHUNK_BYTES = MT_MAX_CHUNK_BYTES / 2, ZSTD_LEVEL = 9 };

typedef struct {
    guint64 address;
    guint32 module;
    gboolean is_return_address;
} Address;

typedef struct {
    int fd;
    gboolean has_failed;
    GHashTable *ids; /* Of strings. */
    GByteArray *strings;
    GByteArray *names;
} Packer;

static void put(GByteArray *out, guint64 value)
{
    guint8 bytes[MT_MAX_VARINT_BYTES];
    g_byte_array_append(out, bytes, mt_varint_put(bytes, value) - bytes);
}

static void flush(Packer *self, guint64 kind, GByteArray *plain)
{
    if (!plain->len || self->has_failed)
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
    self->has_failed = !mv_write_all(self->fd, bytes, writer.size);
    g_byte_array_set_size(plain, 0);
}

static void put_string(Packer *self, const char *text)
{
    guint id = text ? GPOINTER_TO_UINT(g_hash_table_lookup(self->ids, text)) : 0;
    if (text && !id) {
        id = g_hash_table_size(self->ids) + 1;
        g_hash_table_insert(self->ids, (char *)text, GUINT_TO_POINTER(id));
        gsize length = strnlen(text, MV_MAX_PACKED_STRING_BYTES);
        put(self->strings, length);
        g_byte_array_append(self->strings, (const guint8 *)text, length);
        if (self->strings->len >= FULL_CHUNK_BYTES)
            flush(self, MV_CHUNK_STRINGS, self->strings);
    }
    put(self->names, id);
}

static void put_row(Packer *self, const Address *address, MvFrames frames)
{
    guint count = MIN(frames.count, MV_MAX_PACKED_LOCATIONS);
    put(self->names, address->address);
    put(self->names, address->is_return_address);
    put(self->names, frames.frames[count - 1].unnamed_start);
    put(self->names, count);
    for (const MvFrame *frame = frames.frames; frame < frames.frames + count; frame++) {
        put_string(self, frame->has_symbol ? frame->name : NULL);
        put_string(self, frame->file);
        put(self->names, frame->line);
    }
}

static int compare_addresses(gconstpointer a, gconstpointer b)
{
    const Address *left = a, *right = b;
    if (left->module != right->module)
        return left->module < right->module ? -1 : 1;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return left->is_return_address - right->is_return_address;
}

static GArray *list_addresses(const MvNodes *nodes)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(Address));
    for (guint32 id = 1; id < nodes->count; id++) {
        const MvNode *node = mv_nodes_get(nodes, id);
        Address address = { node->address, node->module, node->how != MT_HOW_INTERRUPTED };
        if (node->module && node->how != MT_HOW_MARKER)
            g_array_append_val(addresses, address);
    }
    g_array_sort(addresses, compare_addresses);
    return addresses;
}

static void write_names(Packer *self, MvCapture *capture, MvResolver *resolver)
{
    g_autoptr(GArray) addresses = list_addresses(capture->nodes);
    g_autoptr(GPtrArray) modules = mv_resolver_list_modules(resolver);
    for (guint i = 0; i < addresses->len && !self->has_failed; i++) {
        const Address *address = &g_array_index(addresses, Address, i);
        if (!self->names->len) {
            const MvModuleStatus *module = modules->pdata[address->module - 1];
            put(self->names, module->id);
            put(self->names, module->level);
            put_string(self, module->warning);
        }
        if (i == 0 || compare_addresses(address - 1, address) != 0) {
            put_row(self, address,
                    mv_resolver_frames_at(resolver, address->module, address->address,
                                          address->is_return_address));
        }
        if (i + 1 == addresses->len || address[1].module != address->module ||
            self->names->len >= FULL_CHUNK_BYTES) {
            flush(self, MV_CHUNK_STRINGS, self->strings);
            flush(self, MV_CHUNK_NAMES, self->names);
        }
    }
}

gboolean mv_pack(MvCapture *capture, MvResolver *resolver, const char *path, GError **error)
{
    g_auto(MvDraft) draft = { 0 };
    if (!mv_draft_open(&draft, path, error))
        return FALSE;
    int from_fd = mv_source_fd(capture->source);
    g_autoptr(MvPackedNames) earlier = mv_packed_names_read(from_fd);
    guint64 start = mv_packed_names_end(earlier);
    guint64 end = mv_capture_is_being_written(capture) ? capture->offset
                                                       : mv_source_size(capture->source);

    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GByteArray) strings = g_byte_array_new();
    g_autoptr(GByteArray) names = g_byte_array_new();
    Packer packer = { draft.fd, FALSE, ids, strings, names };
    packer.has_failed = !mv_copy_range(from_fd, 0, MT_STREAM_HEADER_BYTES, draft.fd);
    write_names(&packer, capture, resolver);
    if (packer.has_failed || !mv_copy_range(from_fd, start, MAX(end, start) - start, draft.fd))
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    return mv_draft_commit(&draft, error);
}
