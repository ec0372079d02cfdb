#include "viewer/analysis/frames/group-names.h"
#include "viewer/analysis/frames/resolver-private.h"
#include "viewer/base/text.h"

#include <glib/gi18n.h>

enum { NODES_PER_REPORT = 256 };

typedef struct {
    guint64 address;
    guint32 module;
    gboolean is_return_address;
    gboolean is_group;
    guint count;
    MvFrame frames[];
} Entry;

static const MvFrame cut_frame = { .name = "[cut]", .module = "" };
static const MvFrame unknown_frame = { .name = "[unknown]", .module = "" };
static const MvFrame earlier_frame = { .name = "[allocated before attaching]", .module = "" };
static const MvFrame unhooked_frame = { .name = "[allocated past the hooks]", .module = "" };

static guint hash_entry(gconstpointer data)
{
    const Entry *entry = data;
    return mv_hash_number(entry->address) + entry->module;
}

static gboolean entries_equal(gconstpointer a, gconstpointer b)
{
    const Entry *left = a, *right = b;
    return left->address == right->address && left->module == right->module &&
           left->is_return_address == right->is_return_address && left->is_group == right->is_group;
}

/* The path of a live capture is a device's name. */
static char *find_folder(const MvCapture *capture)
{
    return g_file_test(capture->path, G_FILE_TEST_IS_REGULAR) ? g_path_get_dirname(capture->path)
                                                              : NULL;
}

void mv_resolver_set_paths(MvResolver *self, const MvSymbolPaths *paths)
{
    g_autofree char *folder = find_folder(self->capture);
    MvSymbolPaths all = *paths;
    all.capture_folder = folder;
    mv_symbolizer_set_paths(self->symbolizer, &all);
}

MvResolver *mv_resolver_new(MvCapture *capture, const MvSymbolPaths *paths)
{
    MvResolver *self = g_atomic_rc_box_new0(MvResolver);
    self->capture = mv_capture_ref(capture);
    self->symbolizer = mv_symbolizer_new(paths);
    mv_resolver_set_paths(self, paths);
    g_mutex_init(&self->loading_lock);
    g_mutex_init(&self->lock);
    self->entries = g_hash_table_new_full(hash_entry, entries_equal, g_free, NULL);
    self->retired = g_ptr_array_new_with_free_func(g_free);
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
    g_ptr_array_unref(self->retired);
    g_clear_pointer(&self->packed, mv_packed_names_free);
    g_mutex_clear(&self->lock);
    g_mutex_clear(&self->loading_lock);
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

static const char *intern(MvResolver *self, const char *text)
{
    g_autofree char *printable = mv_make_printable(text);
    return g_string_chunk_insert_const(self->strings, printable);
}

static Entry *add_entry(MvResolver *self, const Entry *key, const GArray *locations)
{
    MvSentSymbol sent;
    gboolean is_in_kernel_module = mv_resolver_find_sent_symbol(self, key->module, key->address,
                                                                key->is_return_address, &sent) &&
                                   *sent.owner;
    g_autofree char *path = is_in_kernel_module ? g_strdup_printf("[%s]", sent.owner)
                                                : mv_describe_module(self->capture, key->module);
    g_autofree char *module = g_path_get_basename(path);
    Entry *entry = g_malloc(sizeof *entry + locations->len * sizeof(MvFrame));
    *entry = *key;
    entry->count = locations->len;
    for (guint i = 0; i < locations->len; i++) {
        const MvLocation *location = &g_array_index(locations, MvLocation, i);
        g_autofree char *unnamed =
            location->function ? NULL
                               : g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module,
                                                 location->start ? location->start : key->address);
        entry->frames[i] = (MvFrame){
            .name = intern(self, location->function ? location->function : unnamed),
            .module = intern(self, module),
            .module_path = intern(self, path),
            .file = location->file ? intern(self, location->file) : NULL,
            .line = location->line,
            .is_inlined = location->inlined,
            .has_symbol = location->function != NULL,
            .module_id = key->module,
            .unnamed_start = location->start,
        };
    }
    g_hash_table_add(self->entries, entry);
    return entry;
}

MvFrames mv_resolver_frames_at(MvResolver *self, guint32 module, guint64 address,
                               gboolean is_return_address)
{
    Entry key = { .address = address, .module = module, .is_return_address = is_return_address };
    g_mutex_lock(&self->lock);
    const Entry *entry = g_hash_table_lookup(self->entries, &key);
    g_mutex_unlock(&self->lock);
    if (!entry) {
        g_autoptr(GArray) locations = g_array_new(FALSE, TRUE, sizeof(MvLocation));
        mv_resolver_locate(self, module, address, is_return_address, locations);
        g_mutex_lock(&self->lock);
        entry = g_hash_table_lookup(self->entries, &key);
        if (!entry)
            entry = add_entry(self, &key, locations);
        g_mutex_unlock(&self->lock);
    }
    return (MvFrames){ entry->count, entry->frames };
}

static MvFrames find_group_frame(MvResolver *self, guint32 id, const MvNode *node)
{
    const Entry key = { .address = node->address, .module = node->module, .is_group = TRUE };
    g_mutex_lock(&self->lock);
    Entry *entry = g_hash_table_lookup(self->entries, &key);
    g_mutex_unlock(&self->lock);
    if (!entry) {
        g_autofree char *name = mv_name_group_frame(self, id);
        g_mutex_lock(&self->lock);
        if (!(entry = g_hash_table_lookup(self->entries, &key))) {
            *(entry = g_malloc(sizeof *entry + sizeof(MvFrame))) = key;
            entry->count = 1;
            entry->frames[0] =
                (MvFrame){ .name = intern(self, name), .module = "", .is_group = TRUE };
            g_hash_table_add(self->entries, entry);
        }
        g_mutex_unlock(&self->lock);
    }
    return (MvFrames){ entry->count, entry->frames };
}

static MvFrames find_marker_frames(const MvNode *node)
{
    const MtMarker marker = node->parent ? MT_MARKER_TABLE_FULL : node->root;
    return (MvFrames){ marker != MT_MARKER_ENTRY && marker != MT_MARKER_INSPECTED,
                       marker == MT_MARKER_BEFORE_ATTACHING ? &earlier_frame
                       : marker == MT_MARKER_PAST_HOOKS     ? &unhooked_frame
                                                            : &cut_frame };
}

MvFrames mv_resolver_frames(MvResolver *self, guint32 id)
{
    const MvNode *node = mv_nodes_get(self->capture->nodes, id);
    if (id == 0)
        return (MvFrames){ 1, &unknown_frame };
    if (node->how == MT_HOW_MARKER)
        return find_marker_frames(node);
    if (node->how == MT_HOW_GROUP)
        return find_group_frame(self, id, node);
    return mv_resolver_frames_at(self, node->module, node->address,
                                 node->how != MT_HOW_INTERRUPTED);
}

GArray *mv_resolver_stack(MvResolver *self, guint32 id)
{
    GArray *stack = g_array_new(FALSE, FALSE, sizeof(MvStackFrame));
    id = mv_resolver_leaf(self, id);
    do {
        const MvNode *node = mv_nodes_get(self->capture->nodes, id);
        MvFrames frames = mv_resolver_frames(self, id);
        for (guint i = 0; i < frames.count; i++) {
            MvStackFrame entry = { &frames.frames[i], node->how == MT_HOW_SCAN, id };
            g_array_append_val(stack, entry);
        }
        id = node->parent;
    } while (id);
    return stack;
}

MtAllocator mv_resolver_allocator(const MvResolver *self, guint32 node)
{
    return mv_nodes_get(self->capture->nodes, node)->allocator;
}

guint32 mv_resolver_leaf(const MvResolver *self, guint32 node)
{
    return mv_nodes_get(self->capture->nodes, node)->frames ? node : 0;
}

static gboolean is_outdated(G_GNUC_UNUSED gpointer module, gpointer symbols,
                            G_GNUC_UNUSED gpointer data)
{
    return symbols && mv_module_symbols_is_outdated(symbols);
}

static gboolean retire_if_outdated(gpointer key, G_GNUC_UNUSED gpointer value, gpointer resolver)
{
    MvResolver *self = resolver;
    Entry *entry = key;
    MvSentSymbol sent;
    gboolean has_new_name = !entry->frames[entry->count - 1].has_symbol &&
                            mv_resolver_find_sent_symbol(self, entry->module, entry->address,
                                                         entry->is_return_address, &sent);
    if (!has_new_name &&
        (!entry->module || g_hash_table_contains(self->symbols, GUINT_TO_POINTER(entry->module))))
        return FALSE;
    g_ptr_array_add(self->retired, entry);
    return TRUE;
}

gboolean mv_resolver_refresh(MvResolver *self)
{
    g_mutex_lock(&self->lock);
    gboolean has_changed = g_hash_table_foreach_remove(self->symbols, is_outdated, NULL) > 0;
    guint sent_symbols = mv_perf_count_symbols(self->capture->perf);
    if (has_changed || sent_symbols != self->sent_symbols)
        has_changed |= g_hash_table_foreach_steal(self->entries, retire_if_outdated, self) > 0;
    if (has_changed)
        self->prepared_nodes = 0;
    self->sent_symbols = sent_symbols;
    g_mutex_unlock(&self->lock);
    return has_changed;
}

void mv_resolver_prepare(MvResolver *self, GCancellable *cancellable)
{
    MvActivity *activity = mv_symbolizer_activity(self->symbolizer);
    guint32 first = self->prepared_nodes, count = self->capture->nodes->count;
    for (; self->prepared_nodes < count; self->prepared_nodes++) {
        guint32 done = self->prepared_nodes - first;
        if (done % NODES_PER_REPORT == 0) {
            if (g_cancellable_is_cancelled(cancellable) || mv_activity_is_cancelled(activity))
                break;
            mv_activity_set(activity, "%s", _("Finding names"), (double)done / (count - first));
        }
        mv_resolver_frames(self, self->prepared_nodes);
    }
    mv_activity_set(activity, NULL, NULL, 0);
}

char *mv_resolver_describe_progress(MvResolver *self, double *fraction)
{
    g_autofree char *text = mv_activity_dup(mv_symbolizer_activity(self->symbolizer), fraction);
    return text ? mv_make_printable(text) : NULL;
}

void mv_resolver_cancel(MvResolver *self)
{
    g_cancellable_cancel(mv_symbolizer_activity(self->symbolizer)->cancellable);
}
