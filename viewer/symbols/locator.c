/* The order in which places are tried. */
#include "viewer/symbols/identity.h"
#include "viewer/symbols/search.h"
#include "viewer/symbols/sysroot.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

static void add_root(MvLocator *self, const char *folder)
{
    char *real = folder && g_file_test(folder, G_FILE_TEST_IS_DIR) ? realpath(folder, NULL) : NULL;
    if (real)
        g_ptr_array_add(self->roots, real);
}

static void add_index(MvLocator *self, const char *path, gboolean is_recursive)
{
    char *real = path ? realpath(path, NULL) : NULL;
    if (real)
        g_ptr_array_add(self->indexes, mv_dir_index_new(real, is_recursive, self->activity));
    free(real);
}

static gboolean looks_like_root(const char *folder)
{
    static const char *const signs[] = { "usr", "lib", "bin", "opt", ".build-id" };
    for (gsize i = 0; folder && !g_str_equal(folder, "/") && i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *path = g_build_filename(folder, signs[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            return TRUE;
    }
    return FALSE;
}

MvLocator *mv_locator_new(const MvSymbolPaths *paths, MvActivity *activity)
{
    MvLocator *self = g_new0(MvLocator, 1);
    self->paths = mv_symbol_paths_copy(paths);
    self->activity = activity;
    self->roots = g_ptr_array_new_with_free_func(free);
    self->sysroot = paths->sysroot ? g_canonicalize_filename(paths->sysroot, NULL) : NULL;
    self->indexes = g_ptr_array_new_with_free_func((GDestroyNotify)mv_dir_index_free);
    add_root(self, paths->sysroot);
    for (const char *const *path = self->paths->debug_dirs; *path; path++) {
        add_root(self, *path);
        add_index(self, *path, TRUE);
    }
    /* It may well be the home folder, which is too large to scan in depth. */
    add_index(self, paths->capture_folder, FALSE);
    if (looks_like_root(paths->capture_folder))
        add_root(self, paths->capture_folder);
    add_root(self, "/");
    return self;
}

void mv_locator_free(MvLocator *self)
{
    g_ptr_array_unref(self->indexes);
    g_ptr_array_unref(self->roots);
    mv_symbol_paths_free(self->paths);
    g_free(self->sysroot);
    g_free(self);
}

const MvSymbolPaths *mv_locator_paths(const MvLocator *self)
{
    return self->paths;
}

/* With a merged /usr, the device and the packages may each use either name. */
static void offer_device_path(MvSearch *search, const char *prefix, const char *path)
{
    const char *below_usr = mv_sysroot_strip("/usr", path);
    g_autofree char *twin = below_usr ? g_strdup(below_usr) : g_build_filename("/usr", path, NULL);
    mv_search_offer_in_roots(search, prefix, path);
    const char *top = below_usr ? below_usr : path;
    if (g_str_has_prefix(top, "/lib") || mv_sysroot_strip("/bin", top) ||
        mv_sysroot_strip("/sbin", top))
        mv_search_offer_in_roots(search, prefix, twin);
}

static void offer_build_id_paths(MvSearch *search)
{
    const char *id = search->build_id;
    g_autofree char *path = g_strdup_printf(".build-id/%.2s/%s.debug", id, id + 2);
    mv_search_offer_in_roots(search, DEBUG_FOLDER, path);
    mv_search_offer_in_roots(search, "/", path);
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

static void offer_debug_file(MvSearch *search, const char *binary, const char *name)
{
    g_autofree char *beside = sibling_path(device_path(search->locator, binary), "", name);
    g_autofree char *hidden = sibling_path(device_path(search->locator, binary), ".debug", name);
    offer_device_path(search, "/", beside);
    offer_device_path(search, "/", hidden);
    offer_device_path(search, DEBUG_FOLDER, beside);
}

static void follow_debuglink(const MvSearch *outer, const MvElfFile *file, const char *module_path)
{
    GElf_Word crc;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &crc);
    if (!name)
        return;
    /* A file that did not match the module may still match the link's checksum. The link may also
     * name the file that it is in. */
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < outer->found->files->len; i++)
        g_hash_table_add(tried, g_strdup(((MvElfFile *)outer->found->files->pdata[i])->path));
    MvSearch search = *outer;
    search.crc = &crc;
    search.tried = tried;
    offer_debug_file(&search, file->path, name);
    offer_debug_file(&search, module_path, name);
    mv_search_offer_indexed(&search, MV_INDEX_NAME, name);
}

/* Follows the links of the files from `first` on, and returns where to go on next time. */
static guint follow_debuglinks(MvSearch *search, guint first, const char *module_path)
{
    guint count = search->found->files->len;
    for (guint i = first; i < count && !*search->goal; i++)
        follow_debuglink(search, search->found->files->pdata[i], module_path);
    return search->found->files->len;
}

/* The index comes last, so that a large tree is scanned only if there is a need. */
static void find_module(MvSearch *search, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *debug_name = g_strconcat(name, ".debug", NULL);
    g_autofree char *layout = mv_identity_module_layout(search->module);
    if (search->build_id)
        offer_build_id_paths(search);
    offer_device_path(search, "/", device_path(search->locator, path));
    mv_search_offer(search, path, TRUE);
    guint followed = follow_debuglinks(search, 0, path);
    if (search->build_id) {
        offer_debug_file(search, path, debug_name);
        offer_debug_file(search, path, name);
        mv_search_offer_indexed(search, MV_INDEX_BUILD_ID, search->build_id);
    } else if (search->module->has_fingerprint) {
        mv_search_offer_indexed(search, MV_INDEX_LAYOUT, layout);
    }
    mv_search_offer_indexed(search, MV_INDEX_NAME, name);
    mv_search_offer_indexed(search, MV_INDEX_NAME, debug_name);
    if (search->goal == &search->found->debug)
        mv_search_offer_fetched(search);
    follow_debuglinks(search, followed, path);
    mv_search_note_indexes(search);
}

static void find_supplement(MvSearch search)
{
    const MvElfFile *debug = search.found->debug;
    const char *path;
    g_autofree char *build_id = mv_elf_file_dup_supplement_id(debug, &path);
    if (!build_id)
        return;
    g_autofree char *relative = sibling_path(debug->path, "", path);
    search.goal = &search.found->supplement;
    search.build_id = build_id;
    g_hash_table_remove_all(search.tried);
    offer_build_id_paths(&search);
    if (g_path_is_absolute(path))
        mv_search_offer_in_roots(&search, "/", path);
    else
        mv_search_offer(&search, relative, FALSE);
    mv_search_offer_indexed(&search, MV_INDEX_BUILD_ID, build_id);
    mv_search_offer_served(&search, MV_SERVED_DEBUG_FILE);
}

static void find_kernel(MvSearch *search)
{
    if (search->locator->paths->vmlinux)
        mv_search_offer(search, search->locator->paths->vmlinux, FALSE);
    if (!search->build_id)
        return;
    offer_build_id_paths(search);
    mv_search_offer_indexed(search, MV_INDEX_BUILD_ID, search->build_id);
    mv_search_note_indexes(search);
}

MvModuleFiles *mv_locator_find(MvLocator *self, const MvModuleInfo *module, MvSearchGoal goal)
{
    MvModuleFiles *found = g_new0(MvModuleFiles, 1);
    found->files = g_ptr_array_new_with_free_func((GDestroyNotify)mv_elf_file_free);
    found->attempts = mv_attempts_new();

    g_autofree char *path = g_strdup(module->path);
    if (g_str_has_suffix(path, " (deleted)"))
        path[strlen(path) - strlen(" (deleted)")] = '\0';
    g_autofree char *build_id = module->build_id_bytes
                                    ? mv_build_id_to_hex(module->build_id, module->build_id_bytes)
                                    : NULL;
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    MvElfFile **wanted = goal == MV_SEARCH_DWARF ? &found->debug : &found->code;
    MvSearch search = { self, module, found, wanted, build_id, NULL, tried };
    /* A kernel's debug file has hundreds of megabytes, so debuginfod is not asked for it. */
    if (g_str_equal(path, MV_KERNEL_MODULE)) {
        find_kernel(&search);
        return found;
    }
    if (goal != MV_SEARCH_DWARF)
        mv_search_offer_fetched(&search);
    find_module(&search, path);
    if (goal == MV_SEARCH_DWARF)
        mv_search_offer_served(&search, MV_SERVED_DEBUG_FILE);
    if (goal == MV_SEARCH_CODE || (goal == MV_SEARCH_DWARF && found->files->len == 0))
        mv_search_offer_served(&search, MV_SERVED_EXECUTABLE);
    if (goal == MV_SEARCH_DWARF && found->debug)
        find_supplement(search);
    return found;
}

void mv_module_files_free(MvModuleFiles *self)
{
    g_ptr_array_unref(self->files);
    g_ptr_array_unref(self->attempts);
    g_free(self);
}
