#include "viewer/capture/packed-names.h"

#include "viewer/capture/chunk-reader.h"
#include "viewer/capture/nodes.h"

#include <fcntl.h>
#include <glib/gi18n.h>

/* Keeps a tiny file from costing gigabytes. */
enum { FREE_ALLOWANCE_BYTES = 64 << 20, ALLOWANCE_PER_FILE_BYTE = 256 };

typedef struct {
    MvCodeAddress at;
    guint first, count; /* In `locations`. */
} Row;

struct MvPackedNames {
    GStringChunk *text;
    GPtrArray *strings; /* By id. */
    GHashTable *modules;
    GArray *rows;
    GArray *locations;
    guint64 end;
};

static void read_strings(MvPackedNames *self, MtCursor *input)
{
    while (mt_cursor_left(input)) {
        MtCursor bytes = mt_cursor_take(input, mt_cursor_varint(input));
        g_autofree char *valid =
            g_utf8_make_valid((const char *)bytes.next, (gssize)mt_cursor_left(&bytes));
        g_ptr_array_add(self->strings, g_string_chunk_insert(self->text, valid));
    }
}

static const char *take_string(MvPackedNames *self, MtCursor *input)
{
    guint64 id = mt_cursor_varint(input);
    if (id >= self->strings->len)
        mt_cursor_fail(input);
    return input->failed ? NULL : self->strings->pdata[id];
}

static void read_row(MvPackedNames *self, guint32 module, MtCursor *input)
{
    Row row = { .at.module = module, .first = self->locations->len };
    row.at.address = mt_cursor_varint(input);
    row.at.is_return_address = (mt_cursor_varint(input) & 1) != 0;
    guint64 start = mt_cursor_varint(input), count = mt_cursor_varint(input);
    if (count == 0 || count > MV_MAX_PACKED_LOCATIONS)
        mt_cursor_fail(input);
    for (; !input->failed && row.count < count; row.count++) {
        MvLocation location = { .inlined = row.count + 1 < count };
        location.start = location.inlined ? 0 : start;
        location.function = take_string(self, input);
        location.file = take_string(self, input);
        location.line = mt_cursor_varint(input);
        g_array_append_val(self->locations, location);
    }
    if (!input->failed)
        g_array_append_val(self->rows, row);
}

static void read_names(MvPackedNames *self, MtCursor *input)
{
    guint64 id = mt_cursor_varint(input), level = mt_cursor_varint(input);
    const char *warning = take_string(self, input);
    if (input->failed || id >= MV_MAX_MODULES)
        return;
    MvPackedModule *module = g_new(MvPackedModule, 1);
    *module = (MvPackedModule){ MIN(level, MV_SYMBOLS_LINES), warning };
    g_hash_table_insert(self->modules, GUINT_TO_POINTER(id), module);
    while (mt_cursor_left(input))
        read_row(self, id, input);
}

int mv_code_address_compare(gconstpointer a, gconstpointer b)
{
    const MvCodeAddress *left = a, *right = b;
    if (left->module != right->module)
        return left->module < right->module ? -1 : 1;
    if (left->address != right->address)
        return left->address < right->address ? -1 : 1;
    return left->is_return_address - right->is_return_address;
}

static gboolean is_affordable(const MvPackedNames *self, guint64 text_bytes)
{
    guint64 bytes = text_bytes + self->strings->len * sizeof(char *) +
                    self->rows->len * sizeof(Row) + self->locations->len * sizeof(MvLocation);
    return bytes <= FREE_ALLOWANCE_BYTES + self->end * ALLOWANCE_PER_FILE_BYTE;
}

/* Returns FALSE if some had to be passed over. */
static gboolean read_chunks(MvPackedNames *self, MvChunkReader *source)
{
    guint64 text_bytes = 0;
    gboolean is_whole = TRUE;
    MtChunk chunk;
    MtCursor input;
    for (guint64 next = self->end; mv_chunk_reader_read_chunk(source, &next, &chunk) == 0 &&
                                   (chunk.kind == MV_CHUNK_STRINGS || chunk.kind == MV_CHUNK_NAMES);
         self->end = next) {
        is_whole = is_whole && is_affordable(self, text_bytes) &&
                   mv_chunk_reader_unpack(source, &chunk, &input);
        if (!is_whole)
            continue;
        text_bytes += chunk.plain_bytes;
        if (chunk.kind == MV_CHUNK_STRINGS)
            read_strings(self, &input);
        else
            read_names(self, &input);
        is_whole = !input.failed;
    }
    return is_whole;
}

static void add_warning(G_GNUC_UNUSED gpointer id, gpointer module, G_GNUC_UNUSED gpointer data)
{
    ((MvPackedModule *)module)->warning =
        _("Some of the names packed in the capture are damaged, or far too large for its size");
}

MvPackedNames *mv_packed_names_read(int fd)
{
    MvPackedNames *self = g_new0(MvPackedNames, 1);
    self->text = g_string_chunk_new(1 << 16);
    self->strings = g_ptr_array_new();
    g_ptr_array_add(self->strings, NULL);
    self->modules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    self->locations = g_array_new(FALSE, FALSE, sizeof(MvLocation));
    self->end = MT_STREAM_HEADER_BYTES;
    MvChunkReader *source = mv_chunk_reader_new(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!read_chunks(self, source))
        g_hash_table_foreach(self->modules, add_warning, NULL);
    mv_chunk_reader_free(source);
    g_array_sort(self->rows, mv_code_address_compare);
    return self;
}

void mv_packed_names_free(MvPackedNames *self)
{
    g_string_chunk_free(self->text);
    g_ptr_array_unref(self->strings);
    g_hash_table_unref(self->modules);
    g_array_unref(self->rows);
    g_array_unref(self->locations);
    g_free(self);
}

guint64 mv_packed_names_end(const MvPackedNames *self)
{
    return self->end;
}

const MvPackedModule *mv_packed_names_module(const MvPackedNames *self, guint32 module)
{
    return g_hash_table_lookup(self->modules, GUINT_TO_POINTER(module));
}

gboolean mv_packed_names_find(const MvPackedNames *self, guint32 module, guint64 address,
                              gboolean is_return_address, GArray *out)
{
    MvCodeAddress key = { address, module, is_return_address };
    guint index;
    if (!g_array_binary_search(self->rows, &key, mv_code_address_compare, &index))
        return FALSE;
    const Row *row = &g_array_index(self->rows, Row, index);
    g_array_append_vals(out, &g_array_index(self->locations, MvLocation, row->first), row->count);
    return TRUE;
}
