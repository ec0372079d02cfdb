#include "viewer/symbols/dir-index.h"

#include "viewer/symbols/identity.h"
#include "viewer/symbols/package.h"
#include "viewer/symbols/status.h"

#include <fts.h>
#include <glib/gi18n.h>

struct MvDirIndex {
    char *path;
    gboolean is_recursive;
    MvActivity *activity;
    GMutex lock;
    gboolean scanned;
    GHashTable *tables[MV_INDEX_KINDS]; /* Key → GPtrArray of paths. */
    GHashTable *packages;               /* Build id → the path of a package that declares it. */
    GHashTable *unpacked;               /* Paths of packages. */
    GPtrArray *problems;                /* MvAttempt */
};

MvDirIndex *mv_dir_index_new(const char *path, gboolean is_recursive, MvActivity *activity)
{
    MvDirIndex *self = g_new0(MvDirIndex, 1);
    self->path = g_strdup(path);
    self->is_recursive = is_recursive;
    self->activity = activity;
    g_mutex_init(&self->lock);
    for (int kind = 0; kind < MV_INDEX_KINDS; kind++)
        self->tables[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                   (GDestroyNotify)g_ptr_array_unref);
    self->packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self->unpacked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->problems = mv_attempts_new();
    return self;
}

void mv_dir_index_free(MvDirIndex *self)
{
    for (int kind = 0; kind < MV_INDEX_KINDS; kind++)
        g_hash_table_unref(self->tables[kind]);
    g_hash_table_unref(self->packages);
    g_hash_table_unref(self->unpacked);
    g_ptr_array_unref(self->problems);
    g_mutex_clear(&self->lock);
    g_free(self->path);
    g_free(self);
}

const char *mv_dir_index_path(const MvDirIndex *self)
{
    return self->path;
}

static void insert(MvDirIndex *self, MvIndexKind kind, const char *key, const char *path)
{
    GPtrArray *paths = g_hash_table_lookup(self->tables[kind], key);
    if (!paths) {
        paths = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(self->tables[kind], g_strdup(key), paths);
    }
    g_ptr_array_add(paths, g_strdup(path));
}

/* Most of a build tree, and not worth opening. */
static gboolean is_source_or_object(const char *name)
{
    static const char *const suffixes[] = { ".c",   ".h", ".cc", ".cpp", ".hpp", ".S",   ".o",
                                            ".dwo", ".a", ".lo", ".Po",  ".Plo", ".cmd", NULL };
    const char *suffix = strrchr(name, '.');
    return suffix && g_strv_contains(suffixes, suffix);
}

static void add_file(MvDirIndex *self, const char *path, const char *name)
{
    if (is_source_or_object(name))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(MvElfFile) file = mv_elf_file_open(path, &error);
    /* A damaged file is listed by name, so that the search can tell the user about it. */
    if (file || error->code == G_FILE_ERROR_IO)
        insert(self, MV_INDEX_NAME, name, path);
    if (!file)
        return;
    g_autofree char *build_id = mv_elf_file_dup_build_id(file);
    g_autofree char *layout = mv_identity_file_layout(file);
    if (build_id)
        insert(self, MV_INDEX_BUILD_ID, build_id, path);
    if (*layout)
        insert(self, MV_INDEX_LAYOUT, layout, path);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void add_package(MvDirIndex *self, const char *path)
{
    g_auto(GStrv) ids =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? mv_package_list_build_ids(path) : NULL;
    for (GStrv id = ids; id && *id; id++)
        g_hash_table_insert(self->packages, g_strdup(*id), g_strdup(path));
}

/* Links to folders are not followed: in a device's tree they lead to the desktop's own. */
static void scan_folder(MvDirIndex *self, char *folder, gboolean is_recursive)
{
    char *roots[] = { folder, NULL };
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk)
        return;
    mv_activity_set(self->activity, _("Searching %s"), self->path, -1);
    for (FTSENT *entry; !mv_activity_is_cancelled(self->activity) && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && entry->fts_level > 0 && !is_recursive &&
            !g_str_equal(entry->fts_name, ".debug"))
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
            continue;
        const char *name = entry->fts_name;
        if (g_str_has_suffix(name, ".deb") || g_str_has_suffix(name, ".ddeb"))
            add_package(self, entry->fts_path);
        else
            add_file(self, entry->fts_path, name);
    }
    fts_close(walk);
}

static void scan_package(MvDirIndex *self, const char *path)
{
    if (!g_hash_table_add(self->unpacked, g_strdup(path)))
        return;
    g_autofree char *problem = NULL;
    g_autofree char *folder = mv_package_unpack(path, self->activity, &problem);
    if (folder)
        scan_folder(self, folder, TRUE);
    else
        mv_attempts_add(self->problems, path, MV_VERDICT_REFUSED, problem);
}

static void scan(MvDirIndex *self)
{
    if (!g_file_test(self->path, G_FILE_TEST_IS_REGULAR)) {
        scan_folder(self, self->path, self->is_recursive);
        return;
    }
    g_autofree char *name = g_path_get_basename(self->path);
    add_file(self, self->path, name);
    if (g_hash_table_size(self->tables[MV_INDEX_NAME]) == 0)
        scan_package(self, self->path);
}

GPtrArray *mv_dir_index_find(MvDirIndex *self, MvIndexKind kind, const char *key)
{
    GPtrArray *found = g_ptr_array_new();
    g_mutex_lock(&self->lock);
    if (!self->scanned)
        scan(self);
    self->scanned = TRUE;
    if (kind == MV_INDEX_BUILD_ID && g_hash_table_contains(self->packages, key))
        scan_package(self, g_hash_table_lookup(self->packages, key));
    GPtrArray *paths = g_hash_table_lookup(self->tables[kind], key);
    if (paths)
        g_ptr_array_extend(found, paths, NULL, NULL);
    g_mutex_unlock(&self->lock);
    return found;
}

void mv_dir_index_add_problems(MvDirIndex *self, GPtrArray *attempts)
{
    g_mutex_lock(&self->lock);
    for (guint i = 0; i < self->problems->len; i++) {
        const MvAttempt *problem = self->problems->pdata[i];
        mv_attempts_add(attempts, problem->path, problem->verdict, problem->outcome);
    }
    g_mutex_unlock(&self->lock);
}
