#include "viewer/ui/model/settings.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

#define G_SETTINGS_ENABLE_BACKEND
#include <gio/gsettingsbackend.h>

enum { MAX_RECENT_FILES = 8 };

static GSettings *settings;

/* The schema is built in, so that memview runs from wherever it is. GLib reads one only from a
 * folder, and maps it, so the folder need not last. */
static GSettingsSchemaSource *unpack_schema(const char *parent)
{
    g_autoptr(GBytes) schema = g_resources_lookup_data("/memview/gschemas.compiled", 0, NULL);
    g_autofree char *folder = g_build_filename(parent, "memview-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return NULL;
    g_autofree char *path = g_build_filename(folder, "gschemas.compiled", NULL);
    g_autoptr(GFile) file = g_file_new_for_path(path);
    GSettingsSchemaSource *source = NULL;
    if (g_file_replace_contents(file, g_bytes_get_data(schema, NULL), g_bytes_get_size(schema),
                                NULL, FALSE, G_FILE_CREATE_NONE, NULL, NULL, NULL))
        source = g_settings_schema_source_new_from_directory(folder, NULL, TRUE, NULL);
    g_unlink(path);
    g_rmdir(folder);
    return source;
}

/* A file beside the keys works over "ssh -X" too, where dconf has no session bus. */
static GSettingsBackend *choose_backend(void)
{
    g_autofree char *path =
        g_build_filename(g_get_user_config_dir(), "memtrace", "window.ini", NULL);
    return g_getenv("GSETTINGS_BACKEND")
               ? g_settings_backend_get_default()
               : g_keyfile_settings_backend_new(path, "/memtrace/memview/", "window");
}

gboolean mv_settings_load(GError **error)
{
    const char *const folders[] = { g_get_tmp_dir(), g_get_user_runtime_dir(), "/dev/shm" };
    g_autoptr(GSettingsSchemaSource) source = NULL;
    for (gsize i = 0; !source && i < G_N_ELEMENTS(folders); i++)
        source = unpack_schema(folders[i]);
    if (!source) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                    _("Could not write a temporary file in “%s”"), folders[0]);
        return FALSE;
    }
    g_autoptr(GSettingsSchema) schema =
        g_settings_schema_source_lookup(source, "memtrace.memview", FALSE);
    g_autoptr(GSettingsBackend) backend = choose_backend();
    settings = g_settings_new_full(schema, backend, NULL);
    return TRUE;
}

GSettings *mv_settings(void)
{
    return settings;
}

static GStrv finish_list(GPtrArray *list)
{
    g_ptr_array_add(list, NULL);
    return (GStrv)g_ptr_array_free(list, FALSE);
}

/* `first` and then `second`, each string once. Either may be NULL. */
static GStrv join_lists(const char *const *first, const char *const *second, guint limit)
{
    GPtrArray *list = g_ptr_array_new();
    for (int part = 0; part < 2; part++) {
        for (const char *const *text = part ? second : first; text && *text; text++) {
            if (list->len < limit &&
                !g_ptr_array_find_with_equal_func(list, *text, g_str_equal, NULL))
                g_ptr_array_add(list, g_strdup(*text));
        }
    }
    return finish_list(list);
}

GStrv mv_settings_list_recent_files(void)
{
    g_auto(GStrv) uris = g_settings_get_strv(settings, "recent-files");
    GPtrArray *paths = g_ptr_array_new();
    for (char **uri = uris; *uri; uri++) {
        g_autofree char *path = g_filename_from_uri(*uri, NULL, NULL);
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return finish_list(paths);
}

void mv_settings_add_recent_file(const char *path)
{
    g_autoptr(GFile) file = g_file_new_for_path(path);
    g_autofree char *uri = g_file_get_uri(file);
    g_auto(GStrv) old = g_settings_get_strv(settings, "recent-files");
    g_auto(GStrv) uris =
        join_lists((const char *[]){ uri, NULL }, (const char *const *)old, MAX_RECENT_FILES);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_prefix(path, "/dev/"))
        g_settings_set_strv(settings, "recent-files", (const char *const *)uris);
}

void mv_places_clear(MvPlaces *self)
{
    g_clear_pointer(&self->sysroot, g_free);
    g_clear_pointer(&self->debug_dirs, g_strfreev);
    g_clear_pointer(&self->source_maps, g_strfreev);
}

void mv_places_prefer(MvPlaces *self, const MvSymbolPaths *paths)
{
    g_auto(MvPlaces) old = *self;
    *self = (MvPlaces){
        g_strdup(paths->sysroot ? paths->sysroot : old.sysroot),
        join_lists(paths->debug_dirs, (const char *const *)old.debug_dirs, G_MAXUINT),
        join_lists(paths->source_maps, (const char *const *)old.source_maps, G_MAXUINT),
    };
}

MvSymbolPaths mv_places_as_paths(const MvPlaces *self, const MvSymbolPaths *base)
{
    MvSymbolPaths paths = *base;
    paths.sysroot = self->sysroot;
    paths.debug_dirs = (const char *const *)self->debug_dirs;
    paths.source_maps = (const char *const *)self->source_maps;
    return paths;
}

MvPlaces mv_settings_get_places(const char *device)
{
    g_autoptr(GVariant) all = g_settings_get_value(settings, "symbol-paths");
    MvPlaces places = { 0 };
    if (!g_variant_lookup(all, device, "(s^as^as)", &places.sysroot, &places.debug_dirs,
                          &places.source_maps))
        return (MvPlaces){ NULL, g_new0(char *, 1), g_new0(char *, 1) };
    if (!*places.sysroot)
        g_clear_pointer(&places.sysroot, g_free);
    return places;
}

void mv_settings_set_places(const char *device, const MvPlaces *places)
{
    if (!g_utf8_validate(device, -1, NULL))
        return;
    g_autoptr(GVariant) all = g_settings_get_value(settings, "symbol-paths");
    GVariantBuilder builder;
    GVariantIter entries;
    const char *name;
    GVariant *value;
    g_variant_builder_init(&builder, g_variant_get_type(all));
    g_variant_iter_init(&entries, all);
    while (g_variant_iter_loop(&entries, "{&s@(sasas)}", &name, &value)) {
        if (!g_str_equal(name, device))
            g_variant_builder_add(&builder, "{s@(sasas)}", name, value);
    }
    if (places && (places->sysroot || *places->debug_dirs || *places->source_maps)) {
        g_variant_builder_add(&builder, "{s(s^as^as)}", device,
                              places->sysroot ? places->sysroot : "", places->debug_dirs,
                              places->source_maps);
    }
    g_settings_set_value(settings, "symbol-paths", g_variant_builder_end(&builder));
}
