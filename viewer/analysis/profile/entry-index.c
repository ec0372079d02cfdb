#include "viewer/analysis/profile/entry-index.h"

#include "viewer/analysis/frames/frame-names.h"

/* Its strings are interned. */
typedef struct {
    const char *name;
    const char *module;
    guint line;
} Key;

struct MvEntryIndex {
    MvGrouping grouping;
    GArray *entries;
    GStringChunk *names;
    GHashTable *indexes; /* By Key. */

    /* Used only when comparing two captures, whose strings and addresses cannot be compared
     * directly. */
    GHashTable *builds[2];
    GHashTable *executables;
};

static guint hash_key(gconstpointer data)
{
    const Key *key = data;
    return mv_hash_number(GPOINTER_TO_SIZE(key->name) + key->line * G_GUINT64_CONSTANT(1000003));
}

static gboolean keys_equal(gconstpointer a, gconstpointer b)
{
    const Key *left = a, *right = b;
    return left->name == right->name && left->module == right->module && left->line == right->line;
}

/* NULL if nothing tells this build of the module from another. */
static char *identify_build(const MvModuleInfo *module)
{
    if (module && module->build_id_bytes)
        return g_base64_encode(module->build_id, module->build_id_bytes);
    return module && module->has_fingerprint ? g_strdup_printf("%x", module->fingerprint) : NULL;
}

static void meet_result(MvEntryIndex *self, const MvResult *result, int side)
{
    self->builds[side] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const MvModuleInfo *module;
    for (guint64 id = 1; (module = mv_capture_get_module(result->capture, id)); id++) {
        char *build = identify_build(module);
        if (build)
            g_hash_table_add(self->builds[side], build);
    }
    for (guint i = 0; i < result->processes->len; i++) {
        const MvProcessResult *process = &g_array_index(result->processes, MvProcessResult, i);
        g_hash_table_add(self->executables, (char *)process->info.executable);
    }
}

MvEntryIndex *mv_entry_index_new(const MvProfile *profile, MvGrouping grouping, GArray *entries)
{
    MvEntryIndex *self = g_new(MvEntryIndex, 1);
    *self = (MvEntryIndex){ grouping, entries, profile->names,
                            .indexes = g_hash_table_new_full(hash_key, keys_equal, g_free, NULL) };
    if (profile->baseline && profile->baseline->query.resolver != profile->result->query.resolver) {
        self->executables = g_hash_table_new(g_str_hash, g_str_equal);
        meet_result(self, profile->result, 0);
        meet_result(self, profile->baseline, 1);
    }
    return self;
}

void mv_entry_index_free(MvEntryIndex *self)
{
    g_hash_table_unref(self->indexes);
    g_clear_pointer(&self->builds[0], g_hash_table_unref);
    g_clear_pointer(&self->builds[1], g_hash_table_unref);
    g_clear_pointer(&self->executables, g_hash_table_unref);
    g_free(self);
}

gboolean mv_entry_index_joins_repeats(const MvEntryIndex *self)
{
    /* The compiler decides how many frames a function or a module without names takes up, so that
     * can differ between builds. */
    return self->executables || self->grouping == MV_BY_FILE || self->grouping == MV_BY_MODULE;
}

/* Takes `text`. */
static const char *intern(MvEntryIndex *self, char *text)
{
    const char *kept = g_string_chunk_insert_const(self->names, text);
    g_free(text);
    return kept;
}

/* Leaves out the version in its name; and a program may have been renamed. */
static Key match_module(MvEntryIndex *self, const MvFrame *frame)
{
    if (frame->module_path && g_hash_table_contains(self->executables, frame->module_path))
        return (Key){ 0 };
    const char *suffix = strstr(frame->module, ".so");
    gsize length = suffix ? (gsize)(suffix - frame->module) : strlen(frame->module);
    return (Key){ .module = intern(self, g_strndup(frame->module, length)) };
}

/* An offset identifies a function only within one build. Between builds, only the module can be
 * matched. */
static Key match_function(MvEntryIndex *self, const MvModuleInfo *module, const MvFrame *frame,
                          const char **name)
{
    if (frame->has_symbol || !*frame->module) {
        *name = intern(self, g_strndup(frame->name, mv_function_name_length(frame->name)));
        return (Key){ .name = *name };
    }
    g_autofree char *build = identify_build(module);
    if (build && g_hash_table_contains(self->builds[0], build) &&
        g_hash_table_contains(self->builds[1], build)) {
        const char *offset = frame->name + strlen(frame->module);
        return (Key){ .name = intern(self, g_strconcat(build, offset, NULL)) };
    }
    *name = frame->module;
    return match_module(self, frame);
}

static Key identify(MvEntryIndex *self, const MvModuleInfo *module, const MvFrame *frame,
                    const char **name)
{
    gboolean matches = self->executables != NULL;
    if (frame->file && self->grouping == MV_BY_FILE) {
        *name = frame->file;
        return (Key){ .name = matches ? intern(self, g_strdup(frame->file)) : frame->file };
    }
    if (frame->file && frame->line && self->grouping == MV_BY_LINE) {
        *name = intern(self, g_strdup_printf("%s:%u", frame->file, frame->line));
        return (Key){ *name, .line = frame->line };
    }
    if (*frame->module && (self->grouping == MV_BY_FILE || self->grouping == MV_BY_MODULE)) {
        *name = frame->module;
        return matches ? match_module(self, frame)
                       : (Key){ frame->module, .module = frame->module };
    }
    *name = frame->name;
    if (matches)
        return match_function(self, module, frame, name);
    return (Key){ frame->name, .module = self->grouping == MV_BY_NAME ? NULL : frame->module };
}

guint32 mv_entry_index_find(MvEntryIndex *self, const MvResult *result, guint32 module,
                            const MvFrame *frame)
{
    MvEntry entry = { .frame = frame };
    Key key = identify(self, mv_capture_get_module(result->capture, module), frame, &entry.name);
    guint position = GPOINTER_TO_UINT(g_hash_table_lookup(self->indexes, &key));
    if (!position) {
        Key *kept = g_new(Key, 1);
        *kept = key;
        position = g_array_append_val(self->entries, entry)->len;
        g_hash_table_insert(self->indexes, kept, GUINT_TO_POINTER(position));
    }
    return position - 1;
}
