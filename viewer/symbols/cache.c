#include "viewer/symbols/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/stat.h>

#define MAX_SECTION_BYTES ((guint64)4 << 30)

typedef struct {
    char *path;
    time_t used;
    guint64 bytes;
} Entry;

char *mv_cache_path(const char *section, const char *name)
{
    return g_build_filename(g_get_user_cache_dir(), "memtrace", section, name, NULL);
}

char *mv_cache_module_path(const MvModuleInfo *module)
{
    g_autofree char *key = mv_module_info_dup_key(module);
    return key ? mv_cache_path(MV_CACHE_MODULES, key) : NULL;
}

static FTS *open_walk(const char *path)
{
    char *roots[] = { (char *)path, NULL };
    return fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
}

void mv_cache_remove(const char *path)
{
    FTS *walk = open_walk(path);
    for (const FTSENT *item; walk && (item = fts_read(walk));) {
        if (item->fts_info != FTS_D)
            remove(item->fts_path);
    }
    if (walk)
        fts_close(walk);
}

/* Returns their total size. */
static guint64 list_entries(const char *folder, GArray *entries)
{
    guint64 total = 0;
    FTS *walk = open_walk(folder);
    for (const FTSENT *item; walk && (item = fts_read(walk));) {
        if (item->fts_info != FTS_D && item->fts_info != FTS_F)
            continue;
        if (item->fts_level == 1) {
            Entry entry = { g_strdup(item->fts_path), item->fts_statp->st_mtime, 0 };
            g_array_append_val(entries, entry);
        }
        if (item->fts_level >= 1) {
            g_array_index(entries, Entry, entries->len - 1).bytes += item->fts_statp->st_size;
            total += item->fts_statp->st_size;
        }
    }
    if (walk)
        fts_close(walk);
    return total;
}

static int compare_uses(gconstpointer a, gconstpointer b)
{
    const Entry *left = a, *right = b;
    return (left->used > right->used) - (left->used < right->used);
}

gboolean mv_cache_make_room(const char *section, GError **error)
{
    g_autofree char *folder = mv_cache_path(section, NULL);
    if (g_mkdir_with_parents(folder, 0700) < 0) {
        int cause = errno;
        g_autofree char *name = g_filename_display_name(folder);
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause),
                    _("Could not create “%s”: %s"), name, g_strerror(cause));
        return FALSE;
    }
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    guint64 total = list_entries(folder, entries);
    g_array_sort(entries, compare_uses);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        if (total > MAX_SECTION_BYTES) {
            mv_cache_remove(entry->path);
            total -= entry->bytes;
        }
        g_free(entry->path);
    }
    return TRUE;
}

void mv_cache_mark_used(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

void mv_cache_set_note(const char *path, const char *note)
{
    g_autofree char *note_path = g_strconcat(path, ".note", NULL);
    if (note)
        g_file_set_contents(note_path, note, -1, NULL);
    else
        remove(note_path);
}

char *mv_cache_dup_note(const char *path)
{
    g_autofree char *note_path = g_strconcat(path, ".note", NULL);
    char *note = NULL;
    g_file_get_contents(note_path, &note, NULL, NULL);
    return note;
}
