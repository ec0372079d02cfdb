#include "viewer/link/device-files.h"

#include "common/format.h"
#include "viewer/base/text.h"

enum { MAX_MODULES = 1 << 14, MAX_SEGMENTS = 64, MAX_SNAPSHOTS = 4096, MAX_NAME_BYTES = 255 };

typedef struct {
    MvModuleInfo *info;
    char *key;
    gboolean is_claimed;
} Module;

struct MvDeviceFiles {
    GMutex lock;
    GArray *modules;       /* Module, by id. */
    GHashTable *snapshots; /* By name. */
    guint64 run;
    gboolean is_complete;
};

MvSnapshot *mv_snapshot_copy(const MvSnapshot *self)
{
    MvSnapshot *copy = g_new(MvSnapshot, 1);
    *copy = *self;
    copy->name = g_strdup(self->name);
    copy->subject = g_strdup(self->subject);
    return copy;
}

void mv_snapshot_free(MvSnapshot *self)
{
    g_free(self->name);
    g_free(self->subject);
    g_free(self);
}

static void clear_module(gpointer data)
{
    Module *module = data;
    g_clear_pointer(&module->info, mv_module_info_free);
    g_free(module->key);
}

MvDeviceFiles *mv_device_files_new(void)
{
    MvDeviceFiles *self = g_new0(MvDeviceFiles, 1);
    g_mutex_init(&self->lock);
    self->modules = g_array_new(FALSE, TRUE, sizeof(Module));
    g_array_set_clear_func(self->modules, clear_module);
    self->snapshots =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)mv_snapshot_free);
    return self;
}

void mv_device_files_free(MvDeviceFiles *self)
{
    g_array_unref(self->modules);
    g_hash_table_unref(self->snapshots);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static char *dup_field(const MtRecord *record, unsigned field)
{
    gsize bytes = MIN(mt_cursor_left(&record->bytes[field]), MT_MAX_STRING_BYTES);
    return g_strndup(bytes ? (const char *)record->bytes[field].next : "", bytes);
}

static void note_module(MvDeviceFiles *self, const MtRecord *record)
{
    guint64 id = record->number[MT_MODULE_ID];
    const MtCursor *build_id = &record->bytes[MT_MODULE_BUILD_ID];
    if (!id || id >= MAX_MODULES || mt_cursor_left(build_id) > MT_MAX_BUILD_ID_BYTES)
        return;
    g_autofree char *path = dup_field(record, MT_MODULE_PATH);
    g_autofree char *arch = dup_field(record, MT_MODULE_ARCH);
    MvModuleSegment segments[MAX_SEGMENTS];
    MvModuleInfo info = {
        .path = path,
        .arch = arch,
        .build_id = build_id->next,
        .build_id_bytes = mt_cursor_left(build_id),
        .has_fingerprint = mt_record_has(record, MT_MODULE_FINGERPRINT),
        .fingerprint = record->number[MT_MODULE_FINGERPRINT],
        .segments = segments,
    };
    MtCursor input = record->bytes[MT_MODULE_SEGMENTS];
    while (mt_cursor_left(&input) && info.segment_count < MAX_SEGMENTS) {
        MvModuleSegment *segment = &segments[info.segment_count++];
        segment->address = mt_cursor_varint(&input);
        segment->offset = mt_cursor_varint(&input);
        segment->file_bytes = mt_cursor_varint(&input);
        segment->flags = mt_cursor_varint(&input);
    }
    g_array_set_size(self->modules, MAX(self->modules->len, id + 1));
    Module *module = &g_array_index(self->modules, Module, id);
    clear_module(module);
    *module = (Module){ .info = mv_module_info_copy(&info), .key = mv_module_info_dup_key(&info) };
}

static void note_snapshot(MvDeviceFiles *self, const MtRecord *record)
{
    g_autofree char *name = dup_field(record, MT_SNAPSHOT_NAME);
    g_autofree char *subject = dup_field(record, MT_SNAPSHOT_SUBJECT);
    g_hash_table_remove(self->snapshots, name);
    if (!record->number[MT_SNAPSHOT_BYTES] || !*name || strlen(name) > MAX_NAME_BYTES ||
        g_hash_table_size(self->snapshots) >= MAX_SNAPSHOTS)
        return;
    MvSnapshot *snapshot = g_new(MvSnapshot, 1);
    *snapshot = (MvSnapshot){
        .name = g_steal_pointer(&name),
        .bytes = record->number[MT_SNAPSHOT_BYTES],
        .wall_ms = record->number[MT_SNAPSHOT_WALL_MS],
        .reason = record->number[MT_SNAPSHOT_REASON],
        .subject = mv_make_printable(subject),
        .run = record->number[MT_SNAPSHOT_RUN],
        .is_from_earlier_run = record->number[MT_SNAPSHOT_RUN] != self->run,
    };
    g_hash_table_insert(self->snapshots, snapshot->name, snapshot);
}

void mv_device_files_note_record(MvDeviceFiles *self, const MtRecord *record)
{
    g_mutex_lock(&self->lock);
    if (record->type == MT_RECORD_MODULE) {
        note_module(self, record);
    } else if (record->type == MT_RECORD_SNAPSHOT) {
        note_snapshot(self, record);
    } else if (record->type == MT_RECORD_SEGMENT) {
        g_hash_table_remove_all(self->snapshots);
        self->run = record->number[MT_SEGMENT_RUN];
        self->is_complete = FALSE;
    } else if (record->type == MT_RECORD_PROCESS || record->type == MT_RECORD_SYNC) {
        self->is_complete = TRUE;
    }
    g_mutex_unlock(&self->lock);
}

MvModuleInfo *mv_device_files_claim_module(MvDeviceFiles *self, guint64 id)
{
    /* Only this thread changes the array, and no other reads `is_claimed`. */
    Module *module = id < self->modules->len ? &g_array_index(self->modules, Module, id) : NULL;
    if (!module || !module->info || module->is_claimed)
        return NULL;
    module->is_claimed = TRUE;
    return mv_module_info_copy(module->info);
}

guint64 mv_device_files_find_module(MvDeviceFiles *self, const MvModuleInfo *module)
{
    g_autofree char *key = mv_module_info_dup_key(module);
    g_mutex_lock(&self->lock);
    guint id = key && self->modules->len ? self->modules->len - 1 : 0;
    while (id && g_strcmp0(g_array_index(self->modules, Module, id).key, key) != 0)
        id--;
    g_mutex_unlock(&self->lock);
    return id;
}

gboolean mv_device_files_is_complete(MvDeviceFiles *self)
{
    g_mutex_lock(&self->lock);
    gboolean is_complete = self->is_complete;
    g_mutex_unlock(&self->lock);
    return is_complete;
}

/* A device's clock may start again at each boot, so snapshots are ordered by run first. */
static int compare_snapshots(gconstpointer a, gconstpointer b)
{
    const MvSnapshot *left = *(MvSnapshot *const *)a, *right = *(MvSnapshot *const *)b;
    if (left->run != right->run)
        return left->run < right->run ? 1 : -1;
    if (left->wall_ms != right->wall_ms)
        return left->wall_ms < right->wall_ms ? 1 : -1;
    return strcmp(right->name, left->name);
}

GPtrArray *mv_device_files_list_snapshots(MvDeviceFiles *self)
{
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)mv_snapshot_free);
    GHashTableIter snapshots;
    g_mutex_lock(&self->lock);
    g_hash_table_iter_init(&snapshots, self->snapshots);
    for (gpointer snapshot; g_hash_table_iter_next(&snapshots, NULL, &snapshot);)
        g_ptr_array_add(list, mv_snapshot_copy(snapshot));
    g_mutex_unlock(&self->lock);
    g_ptr_array_sort(list, compare_snapshots);
    return list;
}
