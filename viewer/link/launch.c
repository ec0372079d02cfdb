#include "viewer/link/launch.h"

#include <glib/gi18n.h>

static char *find_collector(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;
    g_autofree char *beside = folder ? g_build_filename(folder, "memtraced", NULL) : NULL;
    char *found = beside ? g_find_program_in_path(beside) : NULL;
    return found ? found : g_find_program_in_path("memtraced");
}

GStrv mv_launch_arguments(const char *output, char *const *command, GError **error)
{
    char *collector = find_collector();
    if (!collector) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                    _("Could not find memtraced, beside memview or on PATH"));
        return NULL;
    }
    GPtrArray *arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, collector);
    const char *const words[] = { "run", "-o", output, "--" };
    for (gsize i = 0; i < G_N_ELEMENTS(words); i++)
        g_ptr_array_add(arguments, g_strdup(words[i]));
    for (; *command; command++)
        g_ptr_array_add(arguments, g_strdup(*command));
    g_ptr_array_add(arguments, NULL);
    return (GStrv)g_ptr_array_free(arguments, FALSE);
}
