#include "viewer/input/address-table.h"

#include "viewer/capture/names-writer.h"
#include "viewer/capture/nodes.h"

enum { MAX_TEXT_BYTES = 1 << 29, MAX_ITEMS = 1 << 24 };

struct MvAddressTable {
    MvChunkWriter *chunks;
    GStringChunk *text;
    gsize text_bytes;
    GPtrArray *strings;
    GHashTable *modules; /* By the number of their path. */
    GArray *places;
    GArray *frames;
};

MvAddressTable *mv_address_table_new(MvChunkWriter *chunks)
{
    MvAddressTable *self = g_new(MvAddressTable, 1);
    *self = (MvAddressTable){
        .chunks = chunks,
        .text = g_string_chunk_new(1 << 16),
        .strings = g_ptr_array_new(),
        .modules = g_hash_table_new(NULL, NULL),
        .places = g_array_new(FALSE, FALSE, sizeof(MvImportedAddress)),
        .frames = g_array_new(FALSE, FALSE, sizeof(MvImportedFrame)),
    };
    g_ptr_array_add(self->strings, NULL);
    return self;
}

void mv_address_table_free(MvAddressTable *self)
{
    g_string_chunk_free(self->text);
    g_ptr_array_unref(self->strings);
    g_hash_table_unref(self->modules);
    g_array_unref(self->places);
    g_array_unref(self->frames);
    g_free(self);
}

gboolean mv_address_table_add_string(MvAddressTable *self, const char *text)
{
    self->text_bytes += strlen(text);
    if (self->text_bytes > MAX_TEXT_BYTES || self->strings->len == MAX_ITEMS)
        return FALSE;
    g_ptr_array_add(self->strings, *text ? g_string_chunk_insert(self->text, text) : NULL);
    return TRUE;
}

static guint32 find_module(MvAddressTable *self, guint32 path_number)
{
    const char *path = self->strings->pdata[path_number];
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(self->modules, GUINT_TO_POINTER(path_number)));
    if (id || !path)
        return id;
    id = g_hash_table_size(self->modules) + 1;
    g_hash_table_insert(self->modules, GUINT_TO_POINTER(path_number), GUINT_TO_POINTER(id));
    MtWriter *out = mv_chunk_writer_queue(self->chunks, MV_QUEUE_DEFINITIONS);
    mt_record_begin(out, MT_RECORD_MODULE);
    mt_record_number(out, MT_MODULE_ID, id);
    mt_record_bytes(out, MT_MODULE_PATH, path, strnlen(path, MT_MAX_STRING_BYTES));
    mt_record_end(out);
    return id;
}

gboolean mv_address_table_add(MvAddressTable *self, guint64 address, guint64 module_path)
{
    if (module_path >= self->strings->len || self->places->len == MAX_ITEMS ||
        g_hash_table_size(self->modules) + 1 == MV_MAX_MODULES)
        return FALSE;
    MvImportedAddress place = { address, find_module(self, module_path), self->frames->len, 0 };
    g_array_append_val(self->places, place);
    return TRUE;
}

gboolean mv_address_table_add_frame(MvAddressTable *self, guint64 function, guint64 file,
                                    guint64 line)
{
    if (MAX(function, file) >= self->strings->len || self->frames->len == MAX_ITEMS)
        return FALSE;
    MvImportedFrame frame = { function, file, line };
    g_array_append_val(self->frames, frame);
    g_array_index(self->places, MvImportedAddress, self->places->len - 1).frame_count++;
    return TRUE;
}

const MvImportedAddress *mv_address_table_get(const MvAddressTable *self, guint64 number)
{
    return number && number <= self->places->len
               ? &g_array_index(self->places, MvImportedAddress, number - 1)
               : NULL;
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const MvImportedAddress *left = a, *right = b;
    return mv_code_address_compare(&(MvCodeAddress){ left->address, left->module, TRUE },
                                   &(MvCodeAddress){ right->address, right->module, TRUE });
}

gboolean mv_address_table_write_names(MvAddressTable *self, int fd)
{
    MvNamesWriter *writer = mv_names_writer_new(fd);
    g_autofree MvLocation *locations = g_new(MvLocation, MV_MAX_PACKED_LOCATIONS);
    g_array_sort(self->places, compare_places);
    const MvImportedAddress *places = (const MvImportedAddress *)self->places->data;
    for (guint i = 0; i < self->places->len; i++) {
        const MvImportedAddress *place = &places[i];
        if (!place->module)
            continue;
        if (!i || place->module != place[-1].module)
            mv_names_writer_begin_module(writer, place->module, MV_SYMBOLS_LINES, NULL);
        guint count = MIN(place->frame_count, MV_MAX_PACKED_LOCATIONS);
        locations[0] = (MvLocation){ 0 };
        for (guint k = 0; k < count; k++) {
            const MvImportedFrame *frame =
                &g_array_index(self->frames, MvImportedFrame, place->first_frame + k);
            locations[k] = (MvLocation){ self->strings->pdata[frame->function],
                                         self->strings->pdata[frame->file], frame->line, FALSE, 0 };
        }
        mv_names_writer_add(writer, place->address, TRUE, locations, MAX(count, 1));
    }
    return mv_names_writer_finish(writer);
}
