#include "viewer/symbols/sysroot.h"

#include <glib.h>
#include <sys/stat.h>

#define MAX_LINKS 40 /* As in Linux. */

static char *take_component(GString *path)
{
    gsize length = strcspn(path->str, "/");
    char *component = g_strndup(path->str, length);
    g_string_erase(path, 0, (gssize)MIN(length + 1, path->len));
    return component;
}

char *mv_sysroot_resolve(const char *root, const char *path)
{
    g_autoptr(GString) done = g_string_new(g_str_equal(root, "/") ? "" : root);
    g_autoptr(GString) rest = g_string_new(path);
    const gsize root_length = done->len;
    for (int links = 0; rest->len > 0;) {
        g_autofree char *component = take_component(rest);
        const gsize parent_length = done->len;
        if (!*component || g_str_equal(component, "."))
            continue;
        if (g_str_equal(component, "..")) {
            const char *slash = strrchr(done->str + root_length, '/');
            g_string_truncate(done, slash ? (gsize)(slash - done->str) : root_length);
            continue;
        }
        g_string_append_printf(done, "/%s", component);
        struct stat status;
        if (lstat(done->str, &status) != 0)
            return NULL;
        if (!S_ISLNK(status.st_mode))
            continue;
        g_autofree char *target = g_file_read_link(done->str, NULL);
        if (!target || ++links > MAX_LINKS)
            return NULL;
        g_string_truncate(done, *target == '/' ? root_length : parent_length);
        g_string_prepend(g_string_prepend_c(rest, '/'), target);
    }
    return g_strdup(done->str);
}

const char *mv_sysroot_strip(const char *root, const char *path)
{
    return g_str_has_prefix(path, root) && path[strlen(root)] == '/' ? path + strlen(root) : NULL;
}
