#include "viewer/symbols/locator.h"

#include "viewer/symbols/dir-index.h"
#include "viewer/symbols/identity.h"
#include "viewer/symbols/sysroot.h"

#include <elfutils/libdwelf.h>
#include <glib/gi18n.h>
#include <stdlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

struct MvLocator {
    GPtrArray *roots; /* Real paths of the sysroot and the debug folders, and last "/". */
    char *sysroot;    /* Absolute, but with its links as the user gave them; may be NULL. */
    MvDirIndex *index;
};

/* One look for one file. It goes on until it has DWARF. */
typedef struct {
    MvLocator *locator;
    const MvModuleInfo *module;
    MvModuleFiles *found;
    MvElfFile **goal;
    const char *build_id; /* Of the goal; may be NULL. */
    const guint32 *crc;   /* Set while a debug link is followed. */
    GHashTable *tried;
} Search;

static void add_root(MvLocator *self, const char *folder)
{
    char *real = folder ? realpath(folder, NULL) : NULL;
    if (real)
        g_ptr_array_add(self->roots, real);
}

MvLocator *mv_locator_new(const MvSymbolPaths *paths)
{
    MvLocator *self = g_new0(MvLocator, 1);
    self->roots = g_ptr_array_new_with_free_func(free);
    self->sysroot = paths->sysroot ? g_canonicalize_filename(paths->sysroot, NULL) : NULL;
    self->index = mv_dir_index_new(paths->debug_dirs);
    add_root(self, paths->sysroot);
    for (const char *const *folder = paths->debug_dirs; folder && *folder; folder++)
        add_root(self, *folder);
    add_root(self, "/");
    return self;
}

void mv_locator_free(MvLocator *self)
{
    mv_dir_index_free(self->index);
    g_ptr_array_unref(self->roots);
    g_free(self->sysroot);
    g_free(self);
}

static void reject(Search *search, const char *path, const char *reason, gboolean is_unrelated)
{
    MvRejection rejection = { g_strdup(path), g_strdup(reason), is_unrelated };
    g_array_append_val(search->found->rejections, rejection);
}

static gboolean seeks_supplement(const Search *search)
{
    return search->goal == &search->found->supplement;
}

static const char *check_identity(const Search *search, const MvElfFile *file)
{
    if (seeks_supplement(search))
        return mv_identity_check_build_id(search->build_id, file);
    if (!search->crc)
        return mv_identity_check_module(search->module, file);
    if (search->build_id && !mv_identity_check_module(search->module, file))
        return NULL;
    return mv_identity_check_debuglink(*search->crc, file);
}

static void offer(Search *search, const char *path, gboolean is_desktops)
{
    if (*search->goal || !g_hash_table_add(search->tried, g_strdup(path)))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(MvElfFile) file = mv_elf_file_open(path, &error);
    if (!file) {
        if (error->code != G_FILE_ERROR_NOENT)
            reject(search, path, error->message, is_desktops);
        return;
    }
    const char *wrong_arch = mv_identity_check_arch(search->module->arch, file);
    const char *mismatch = wrong_arch ? wrong_arch : check_identity(search, file);
    if (mv_elf_file_is_cut_short(file))
        reject(search, path, _("is damaged: it is cut short"), mismatch && is_desktops);
    else if (mismatch)
        reject(search, path, mismatch, is_desktops || wrong_arch);
    if (mismatch)
        return;
    if (seeks_supplement(search) || mv_elf_file_has_dwarf(file))
        *search->goal = file;
    g_ptr_array_add(search->found->files, g_steal_pointer(&file));
}

static void offer_in_roots(Search *search, const char *prefix, const char *path)
{
    const GPtrArray *roots = search->locator->roots;
    g_autofree char *whole = g_build_filename(prefix, path, NULL);
    for (guint i = 0; i < roots->len && !*search->goal; i++) {
        g_autofree char *resolved = mv_sysroot_resolve(roots->pdata[i], whole);
        if (resolved)
            offer(search, resolved, i == roots->len - 1);
    }
}

/* With a merged /usr, the device and the packages may each use either name. */
static void offer_device_path(Search *search, const char *prefix, const char *path)
{
    const char *below_usr = mv_sysroot_strip("/usr", path);
    g_autofree char *twin = below_usr ? g_strdup(below_usr) : g_build_filename("/usr", path, NULL);
    offer_in_roots(search, prefix, path);
    offer_in_roots(search, prefix, twin);
}

static void offer_indexed(Search *search, MvIndexKind kind, const char *key)
{
    if (*search->goal)
        return;
    const GPtrArray *paths = mv_dir_index_find(search->locator->index, kind, key);
    for (guint i = 0; paths && i < paths->len; i++)
        offer(search, paths->pdata[i], FALSE);
}

static void offer_build_id_paths(Search *search)
{
    const char *id = search->build_id;
    g_autofree char *path = g_strdup_printf(".build-id/%.2s/%s.debug", id, id + 2);
    offer_in_roots(search, DEBUG_FOLDER, path);
    offer_in_roots(search, "/", path);
}

/* Under an emulator a module's path may be the desktop's, and so lead through the sysroot. */
static const char *device_path(const MvLocator *self, const char *path)
{
    const char *below = self->sysroot ? mv_sysroot_strip(self->sysroot, path) : NULL;
    for (guint i = 0; !below && i < self->roots->len; i++)
        below = mv_sysroot_strip(self->roots->pdata[i], path);
    return below ? below : path;
}

static char *sibling_path(const char *path, const char *subfolder, const char *name)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_build_filename(folder, subfolder, name, NULL);
}

static void offer_debug_file(Search *search, const char *binary, const char *name)
{
    g_autofree char *beside = sibling_path(device_path(search->locator, binary), "", name);
    g_autofree char *hidden = sibling_path(device_path(search->locator, binary), ".debug", name);
    offer_device_path(search, "/", beside);
    offer_device_path(search, "/", hidden);
    offer_device_path(search, DEBUG_FOLDER, beside);
}

static void follow_debuglink(const Search *outer, const MvElfFile *file, const char *module_path)
{
    GElf_Word crc;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &crc);
    if (!name)
        return;
    /* What failed the module's test may pass this one. The link may also name its own file. */
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < outer->found->files->len; i++)
        g_hash_table_add(tried, g_strdup(((MvElfFile *)outer->found->files->pdata[i])->path));
    Search search = *outer;
    search.crc = &crc;
    search.tried = tried;
    offer_debug_file(&search, file->path, name);
    offer_debug_file(&search, module_path, name);
    offer_indexed(&search, MV_INDEX_NAME, name);
}

/* Follows the links of the files from `first` on, and returns where to go on next time. */
static guint follow_debuglinks(Search *search, guint first, const char *module_path)
{
    guint count = search->found->files->len;
    for (guint i = first; i < count && !*search->goal; i++)
        follow_debuglink(search, search->found->files->pdata[i], module_path);
    return search->found->files->len;
}

/* The index comes last, so that a large tree is scanned only if there is a need. */
static void find_module(Search *search, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *debug_name = g_strconcat(name, ".debug", NULL);
    g_autofree char *layout = mv_identity_module_layout(search->module);
    if (search->build_id)
        offer_build_id_paths(search);
    offer_device_path(search, "/", device_path(search->locator, path));
    offer(search, path, TRUE);
    guint followed = follow_debuglinks(search, 0, path);
    if (search->build_id) {
        offer_debug_file(search, path, debug_name);
        offer_debug_file(search, path, name);
        offer_indexed(search, MV_INDEX_BUILD_ID, search->build_id);
    } else if (search->module->has_fingerprint) {
        offer_indexed(search, MV_INDEX_LAYOUT, layout);
    }
    offer_indexed(search, MV_INDEX_NAME, name);
    offer_indexed(search, MV_INDEX_NAME, debug_name);
    follow_debuglinks(search, followed, path);
}

/* The section holds a path, a NUL and a build id. */
static void find_supplement(Search search)
{
    const MvElfFile *debug = search.found->debug;
    Elf_Data *link = elf_getdata(mv_elf_file_section(debug, ".gnu_debugaltlink"), NULL);
    if (!link || !link->d_buf)
        return;
    const char *path = link->d_buf;
    gsize skip = strnlen(path, link->d_size) + 1;
    if (skip >= link->d_size)
        return;
    g_autofree char *build_id = mv_build_id_to_hex(path + skip, link->d_size - skip);
    g_autofree char *relative = sibling_path(debug->path, "", path);
    search.goal = &search.found->supplement;
    search.build_id = build_id;
    g_hash_table_remove_all(search.tried);
    offer_build_id_paths(&search);
    if (g_path_is_absolute(path))
        offer_in_roots(&search, "/", path);
    else
        offer(&search, relative, FALSE);
    offer_indexed(&search, MV_INDEX_BUILD_ID, build_id);
}

static void clear_rejection(gpointer data)
{
    MvRejection *rejection = data;
    g_free(rejection->path);
    g_free(rejection->reason);
}

MvModuleFiles *mv_locator_find(MvLocator *self, const MvModuleInfo *module)
{
    MvModuleFiles *found = g_new0(MvModuleFiles, 1);
    found->files = g_ptr_array_new_with_free_func((GDestroyNotify)mv_elf_file_free);
    found->rejections = g_array_new(FALSE, FALSE, sizeof(MvRejection));
    g_array_set_clear_func(found->rejections, clear_rejection);

    g_autofree char *path = g_strdup(module->path ? module->path : "");
    if (g_str_has_suffix(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    g_autofree char *build_id = module->build_id_bytes
                                    ? mv_build_id_to_hex(module->build_id, module->build_id_bytes)
                                    : NULL;
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Search search = { self, module, found, &found->debug, build_id, NULL, tried };
    find_module(&search, path);
    if (found->debug)
        find_supplement(search);
    return found;
}

void mv_module_files_free(MvModuleFiles *self)
{
    g_ptr_array_unref(self->files);
    g_array_unref(self->rejections);
    g_free(self);
}
