#include "viewer/cli/options.h"
#include "viewer/link/address.h"

#include <glib/gi18n.h>

static MvInputOptions *input_of(gpointer options)
{
    return &((MvOptions *)options)->input;
}

static gboolean replace(char **field, const char *text)
{
    g_free(*field);
    *field = g_strdup(text);
    return TRUE;
}

static gboolean append(GPtrArray *list, const char *text)
{
    g_ptr_array_insert(list, (int)list->len - 1, g_strdup(text));
    return TRUE;
}

static gboolean take_sysroot(const char *option, const char *path, gpointer data, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return mv_usage_error(error, _("%s needs a folder, and “%s” is not one"), option, path);
    return replace(&input_of(data)->sysroot, path);
}

static gboolean take_debug_dir(const char *option, const char *path, gpointer data, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR | G_FILE_TEST_IS_REGULAR))
        return mv_usage_error(error, _("%s needs a folder or a package, and “%s” is neither"),
                              option, path);
    return append(input_of(data)->debug_dirs, path);
}

static gboolean take_source_map(const char *option, const char *map, gpointer data, GError **error)
{
    const char *equals = strchr(map, '=');
    if (!equals)
        return mv_usage_error(error, _("%s needs OLD=NEW, not “%s”"), option, map);
    /* A shell leaves the tilde after an equals sign alone. */
    gboolean is_home = equals[1] == '~' && (!equals[2] || equals[2] == '/');
    g_autofree char *whole = g_strdup_printf("%.*s=%s%s", (int)(equals - map), map,
                                             is_home ? g_get_home_dir() : "", equals + 1 + is_home);
    const char *folder = strchr(whole, '=') + 1;
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return mv_usage_error(error, _("%s needs a folder, and “%s” is not one"), option, folder);
    return append(input_of(data)->source_maps, whole);
}

static gboolean take_vmlinux(const char *option, const char *path, gpointer data, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return mv_usage_error(error, _("%s needs a file, and “%s” is not one"), option, path);
    return replace(&input_of(data)->vmlinux, path);
}

static gboolean take_address(const char *option, const char *text, gpointer data, GError **error)
{
    MvOptions *options = data;
    gboolean is_command = g_str_equal(option, "--connect-command");
    /* A script that passes on a host's name must not find that it has run a command. */
    if (!is_command && g_str_has_prefix(text, MV_COMMAND_PREFIX))
        return mv_usage_error(error, _("Give a command with --connect-command"));
    if (is_command && !text[strspn(text, " \t\n")])
        return mv_usage_error(error, _("--connect-command needs a command"));
    g_free(options->connect);
    options->connect = g_strconcat(is_command ? MV_COMMAND_PREFIX : "", text, NULL);
    g_ptr_array_add(options->input.addresses, g_strdup(options->connect));
    return TRUE;
}

void mv_input_options_add(MvInputOptions *self, GOptionGroup *group, gboolean takes_device)
{
    const GOptionEntry entries[] = {
        { "connect", 0, MV_OPTION_PARSED, take_address,
          takes_device ? N_("The device: HOST, HOST:PORT, [IPV6]:PORT or ssh://USER@HOST")
                       : N_("The device that has the --snapshot"),
          N_("HOST") },
        { "connect-command", 0, MV_OPTION_PARSED, take_address,
          N_("Reach the device through a command that runs “memtraced --stdio”"), N_("COMMAND") },
        { "snapshot", 0, MV_OPTION_TEXT, &self->snapshot,
          N_("Open this snapshot on the device: a name, latest, previous or death"), N_("NAME") },
        { "key", 0, MV_OPTION_TEXT, &self->key, N_("The collector’s key (default: MEMTRACE_KEY)"),
          N_("KEY") },
        { "no-fetch", 0, MV_OPTION_FLAG, &self->forbids_fetching,
          N_("Don’t fetch missing modules from the device"), NULL },
        { "sysroot", 0, MV_OPTION_PARSED, take_sysroot, N_("A copy of the device’s files"),
          N_("DIR") },
        { "debug-dir", 0, MV_OPTION_PARSED, take_debug_dir,
          N_("A folder or package of unstripped or debug files; can be repeated"), N_("DIR") },
        { "source-map", 0, MV_OPTION_PARSED, take_source_map,
          N_("Sources that were built in OLD are in NEW; can be repeated"), N_("OLD=NEW") },
        { "vmlinux", 0, MV_OPTION_PARSED, take_vmlinux, N_("The device’s kernel, with its symbols"),
          N_("FILE") },
        { 0 },
    };
    g_option_group_add_entries(group, entries);
}

static GPtrArray *list_new(void)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(list, NULL);
    return list;
}

void mv_input_options_init(MvInputOptions *self)
{
    *self = (MvInputOptions){ .debug_dirs = list_new(),
                              .source_maps = list_new(),
                              .addresses = g_ptr_array_new_with_free_func(g_free) };
}

void mv_input_options_clear(MvInputOptions *self)
{
    g_free(self->sysroot);
    g_ptr_array_unref(self->debug_dirs);
    g_ptr_array_unref(self->source_maps);
    g_ptr_array_unref(self->addresses);
    g_free(self->vmlinux);
    g_free(self->key);
    g_free(self->snapshot);
}

MvSymbolPaths mv_options_symbol_paths(const MvOptions *self)
{
    const MvInputOptions *input = &self->input;
    return (MvSymbolPaths){
        .sysroot = input->sysroot,
        .debug_dirs = (const char *const *)input->debug_dirs->pdata,
        .source_maps = (const char *const *)input->source_maps->pdata,
        .vmlinux = input->vmlinux,
        .forbids_fetching = input->forbids_fetching,
    };
}

const char *mv_options_key(const MvOptions *self)
{
    const char *key = self->input.key ? self->input.key : g_getenv("MEMTRACE_KEY");
    return key && *key ? key : NULL;
}
