#include "viewer/analysis/resolver.h"

#include "viewer/analysis/text.h"

typedef struct {
    guint64 address;
    guint32 module;
    gboolean is_return_address;
    guint count;
    MvFrame frames[];
} Entry;

struct MvResolver {
    MvCapture *capture;
    MvSymbolizer *symbolizer;
    GMutex lock; /* Not held while the symbolizer works, which can take long. */
    GHashTable *entries;
    GHashTable *symbols; /* MvModuleSymbols, by module id. */
    GStringChunk *strings;
};

static const MvFrame cut_frame = { .name = "[cut]", .module = "" };
static const MvFrame unknown_frame = { .name = "[unknown]", .module = "" };

static guint hash_entry(gconstpointer data)
{
    const Entry *entry = data;
    return mv_hash_number(entry->address) + entry->module;
}

static gboolean entries_equal(gconstpointer a, gconstpointer b)
{
    const Entry *left = a, *right = b;
    return left->address == right->address && left->module == right->module &&
           left->is_return_address == right->is_return_address;
}

MvResolver *mv_resolver_new(MvCapture *capture, const MvSymbolPaths *paths)
{
    MvResolver *self = g_atomic_rc_box_new0(MvResolver);
    self->capture = mv_capture_ref(capture);
    self->symbolizer = mv_symbolizer_new(paths);
    g_mutex_init(&self->lock);
    self->entries = g_hash_table_new_full(hash_entry, entries_equal, g_free, NULL);
    self->symbols = g_hash_table_new(NULL, NULL);
    self->strings = g_string_chunk_new(1 << 16);
    return self;
}

static void clear_resolver(gpointer data)
{
    MvResolver *self = data;
    g_string_chunk_free(self->strings);
    g_hash_table_unref(self->symbols);
    g_hash_table_unref(self->entries);
    g_mutex_clear(&self->lock);
    mv_symbolizer_free(self->symbolizer);
    mv_capture_unref(self->capture);
}

MvResolver *mv_resolver_ref(MvResolver *self)
{
    return g_atomic_rc_box_acquire(self);
}

void mv_resolver_unref(MvResolver *self)
{
    g_atomic_rc_box_release_full(self, clear_resolver);
}

char *mv_describe_module(MvCapture *capture, guint32 module)
{
    const MvModuleInfo *info = mv_capture_get_module(capture, module);
    return mv_make_printable(info && *info->path ? info->path : "[anonymous]");
}

static gpointer look_up(MvResolver *self, GHashTable *table, gconstpointer key)
{
    g_mutex_lock(&self->lock);
    gpointer value = g_hash_table_lookup(table, key);
    g_mutex_unlock(&self->lock);
    return value;
}

static MvModuleSymbols *get_symbols(MvResolver *self, guint32 module)
{
    MvModuleSymbols *symbols = look_up(self, self->symbols, GUINT_TO_POINTER(module));
    if (!symbols) {
        symbols =
            mv_symbolizer_load(self->symbolizer, mv_capture_get_module(self->capture, module));
        g_mutex_lock(&self->lock);
        g_hash_table_insert(self->symbols, GUINT_TO_POINTER(module), symbols);
        g_mutex_unlock(&self->lock);
    }
    return symbols;
}

static const char *intern(MvResolver *self, const char *text)
{
    g_autofree char *printable = mv_make_printable(text);
    return g_string_chunk_insert_const(self->strings, printable);
}

static Entry *add_entry(MvResolver *self, const Entry *key, const GArray *locations)
{
    g_autofree char *path = mv_describe_module(self->capture, key->module);
    g_autofree char *module = g_path_get_basename(path);
    g_autofree char *unnamed =
        g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module, key->address);
    Entry *entry = g_malloc(sizeof *entry + locations->len * sizeof(MvFrame));
    *entry = *key;
    entry->count = locations->len;
    for (guint i = 0; i < locations->len; i++) {
        const MvLocation *location = &g_array_index(locations, MvLocation, i);
        entry->frames[i] = (MvFrame){
            .name = intern(self, location->function ? location->function : unnamed),
            .module = intern(self, module),
            .module_path = intern(self, path),
            .file = location->file ? intern(self, location->file) : NULL,
            .line = location->line,
            .is_inlined = location->inlined,
            .has_symbol = location->function != NULL,
        };
    }
    g_hash_table_add(self->entries, entry);
    return entry;
}

static const Entry *symbolize(MvResolver *self, const Entry *key)
{
    g_autoptr(GArray) locations = g_array_new(FALSE, TRUE, sizeof(MvLocation));
    if (key->module) {
        mv_module_symbols_resolve(get_symbols(self, key->module), key->address,
                                  key->is_return_address, locations);
    } else {
        g_array_set_size(locations, 1);
    }
    g_mutex_lock(&self->lock);
    const Entry *entry = g_hash_table_lookup(self->entries, key);
    if (!entry)
        entry = add_entry(self, key, locations);
    g_mutex_unlock(&self->lock);
    return entry;
}

MvFrames mv_resolver_frames(MvResolver *self, guint32 id)
{
    const MvNode *node = mv_nodes_get(self->capture->nodes, id);
    if (id == 0)
        return (MvFrames){ 1, &unknown_frame };
    if (node->how == MT_HOW_MARKER)
        return (MvFrames){ node->parent || node->root != MT_MARKER_ENTRY, &cut_frame };

    Entry key = { node->address, node->module, node->how != MT_HOW_INTERRUPTED, 0 };
    const Entry *entry = look_up(self, self->entries, &key);
    if (!entry)
        entry = symbolize(self, &key);
    return (MvFrames){ entry->count, entry->frames };
}

GArray *mv_resolver_stack(MvResolver *self, guint32 id)
{
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(MvStackFrame));
    id = mv_resolver_leaf(self, id);
    do {
        const MvNode *node = mv_nodes_get(self->capture->nodes, id);
        MvFrames frames = mv_resolver_frames(self, id);
        for (guint i = 0; i < frames.count; i++) {
            MvStackFrame entry = { &frames.frames[i], node->how == MT_HOW_SCAN };
            g_array_append_val(stack, entry);
        }
        id = node->parent;
    } while (id);
    return stack;
}

guint32 mv_resolver_leaf(const MvResolver *self, guint32 node)
{
    return mv_nodes_get(self->capture->nodes, node)->frames ? node : 0;
}

static int compare_strings(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(*(const char *const *)a, *(const char *const *)b);
}

GPtrArray *mv_resolver_list_warnings(MvResolver *self)
{
    g_mutex_lock(&self->lock);
    g_autoptr(GList) modules = g_hash_table_get_values(self->symbols);
    g_mutex_unlock(&self->lock);

    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (const GList *module = modules; module; module = module->next) {
        const char *warning = mv_module_symbols_warning(module->data);
        if (warning && g_hash_table_add(seen, (char *)warning))
            g_ptr_array_add(warnings, mv_make_printable(warning));
    }
    g_ptr_array_sort(warnings, compare_strings);
    return warnings;
}
