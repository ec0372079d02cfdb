#include "viewer/symbols/sources.h"

#include "viewer/symbols/elf-file.h"
#include "viewer/symbols/servers.h"
#include "viewer/symbols/sysroot.h"

/* Takes `path`. */
static char *if_regular(char *path)
{
    if (path && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&path, g_free);
    return path;
}

/* OLD stands for whole folders. "." and nothing stand for the start of a relative path. */
static char *apply_map(const char *map, const char *file)
{
    const char *equals = strchr(map, '=');
    if (!equals)
        return NULL;
    g_autofree char *old = g_strndup(map, equals - map);
    gboolean is_absolute = g_path_is_absolute(old);
    if (is_absolute != g_path_is_absolute(file))
        return NULL;
    g_autofree char *prefix = g_canonicalize_filename(old, "/");
    g_autofree char *whole = g_canonicalize_filename(file, "/");
    const char *rest = g_str_equal(prefix, "/") ? file : mv_sysroot_strip(prefix, whole);
    return rest ? if_regular(g_build_filename(equals + 1, rest, NULL)) : NULL;
}

static char *find_in_root(const char *root, const char *file)
{
    return root ? if_regular(mv_sysroot_resolve(root, file)) : NULL;
}

/* For a tree that has moved. A base name alone would too often be another file's. */
static char *find_by_tail(const char *root, const char *file)
{
    char *found = NULL;
    for (const char *tail = strchr(file, '/'); !found && tail && strchr(tail + 1, '/');
         tail = strchr(tail + 1, '/'))
        found = find_in_root(root, tail);
    return found;
}

static char *find_served(const MvModuleInfo *module, const char *file, MvActivity *activity)
{
    if (!module->build_id_bytes || !mv_servers_get_urls() || !g_path_is_absolute(file))
        return NULL;
    g_autofree char *build_id = mv_build_id_to_hex(module->build_id, module->build_id_bytes);
    int code;
    return mv_servers_fetch(&(MvServedFile){ MV_SERVED_SOURCE, build_id, file }, activity, &code);
}

char *mv_source_find(const MvSymbolPaths *paths, const MvModuleInfo *module, const char *file,
                     MvActivity *activity)
{
    char *found = NULL;
    for (const char *const *map = paths->source_maps; !found && *map; map++)
        found = apply_map(*map, file);
    if (!found)
        found = find_in_root(paths->sysroot, file);
    for (const char *const *folder = paths->debug_dirs; !found && *folder; folder++)
        found = find_in_root(*folder, file);
    if (!found && g_path_is_absolute(file))
        found = if_regular(g_strdup(file));
    if (!found)
        found = find_served(module, file, activity);
    for (const char *const *folder = paths->debug_dirs; !found && *folder; folder++)
        found = find_by_tail(*folder, file);
    return found;
}
