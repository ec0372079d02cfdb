#include "viewer/cli/options.h"

#include <glib/gi18n.h>

static gboolean take_folder(const char *option, const char *path, gpointer data, GError **error)
{
    MvInputOptions *self = &((MvOptions *)data)->input;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return mv_usage_error(error, _("%s needs a folder, and “%s” is not one"), option, path);
    if (g_str_equal(option, "--debug-dir")) {
        g_ptr_array_insert(self->debug_dirs, (int)self->debug_dirs->len - 1, g_strdup(path));
    } else {
        g_free(self->sysroot);
        self->sysroot = g_strdup(path);
    }
    return TRUE;
}

static gboolean take_address(G_GNUC_UNUSED const char *option, const char *text, gpointer data,
                             G_GNUC_UNUSED GError **error)
{
    MvOptions *options = data;
    g_free(options->connect);
    options->connect = g_strdup(text);
    return TRUE;
}

void mv_input_options_add(MvInputOptions *self, GOptionGroup *group, gboolean takes_device)
{
    const GOptionEntry device[] = {
        { "connect", 0, MV_OPTION_PARSED, take_address,
          N_("The device: HOST, HOST:PORT or [IPV6]:PORT"), N_("HOST") },
        { 0 },
    };
    const GOptionEntry shared[] = {
        { "key", 0, MV_OPTION_TEXT, &self->key, N_("The collector’s key (default: MEMTRACE_KEY)"),
          N_("KEY") },
        { "sysroot", 0, MV_OPTION_PARSED, take_folder, N_("A copy of the device’s files"),
          N_("DIR") },
        { "debug-dir", 0, MV_OPTION_PARSED, take_folder,
          N_("A folder of unstripped or debug files; can be repeated"), N_("DIR") },
        { 0 },
    };
    if (takes_device)
        g_option_group_add_entries(group, device);
    g_option_group_add_entries(group, shared);
}

void mv_input_options_init(MvInputOptions *self)
{
    *self = (MvInputOptions){ .debug_dirs = g_ptr_array_new_with_free_func(g_free) };
    g_ptr_array_add(self->debug_dirs, NULL);
}

void mv_input_options_clear(MvInputOptions *self)
{
    g_free(self->sysroot);
    g_ptr_array_unref(self->debug_dirs);
    g_free(self->key);
}

MvSymbolPaths mv_options_symbol_paths(const MvOptions *self)
{
    const MvInputOptions *input = &self->input;
    return (MvSymbolPaths){ .sysroot = input->sysroot,
                            .debug_dirs = (const char *const *)input->debug_dirs->pdata };
}

const char *mv_options_key(const MvOptions *self)
{
    const char *key = self->input.key ? self->input.key : g_getenv("MEMTRACE_KEY");
    return key && *key ? key : NULL;
}
