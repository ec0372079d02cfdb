#include "viewer/symbols/dir-index.h"

#include "viewer/symbols/identity.h"

#include <fts.h>

struct MvDirIndex {
    GStrv folders;
    GMutex lock;
    gboolean scanned;
    GHashTable *tables[MV_INDEX_KINDS]; /* Key → GPtrArray of paths. */
};

MvDirIndex *mv_dir_index_new(const char *const *folders)
{
    MvDirIndex *self = g_new0(MvDirIndex, 1);
    self->folders = g_strdupv((GStrv)folders);
    g_mutex_init(&self->lock);
    for (int kind = 0; kind < MV_INDEX_KINDS; kind++)
        self->tables[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                   (GDestroyNotify)g_ptr_array_unref);
    return self;
}

void mv_dir_index_free(MvDirIndex *self)
{
    for (int kind = 0; kind < MV_INDEX_KINDS; kind++)
        g_hash_table_unref(self->tables[kind]);
    g_mutex_clear(&self->lock);
    g_strfreev(self->folders);
    g_free(self);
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

/* Links to folders are not followed: in a device's tree they lead to the desktop's own. */
static void scan(MvDirIndex *self, char *folder)
{
    char *roots[] = { folder, NULL };
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
    if (!walk)
        return;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            add_file(self, entry->fts_path, entry->fts_name);
    }
    fts_close(walk);
}

const GPtrArray *mv_dir_index_find(MvDirIndex *self, MvIndexKind kind, const char *key)
{
    g_mutex_lock(&self->lock);
    for (GStrv folder = self->folders; !self->scanned && folder && *folder; folder++)
        scan(self, *folder);
    self->scanned = TRUE;
    g_mutex_unlock(&self->lock);
    return g_hash_table_lookup(self->tables[kind], key);
}
