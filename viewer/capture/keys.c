#include "viewer/capture/keys.h"

#include "viewer/capture/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const char group[] = "keys";

static char *get_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "memtrace", "keys", NULL);
}

static GKeyFile *load(void)
{
    g_autofree char *path = get_path();
    GKeyFile *file = g_key_file_new();
    g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
    return file;
}

/* Brackets mean something in a key file. */
static char *get_entry_name(const MvAddress *address)
{
    return g_uri_escape_string(address->name, ":", FALSE);
}

char *mv_keys_look_up(const MvAddress *address)
{
    g_autoptr(GKeyFile) file = load();
    g_autofree char *name = get_entry_name(address);
    return g_key_file_get_string(file, group, name, NULL);
}

void mv_keys_remember(const MvAddress *address, const char *key)
{
    g_autofree char *known = mv_keys_look_up(address);
    if (g_strcmp0(known, key) == 0 || !g_utf8_validate(key, -1, NULL))
        return;
    g_autoptr(GKeyFile) file = load();
    g_autofree char *name = get_entry_name(address);
    g_key_file_set_string(file, group, name, key);
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);

    g_autofree char *path = get_path();
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    g_mkdir_with_parents(folder, 0700);
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    if (!mv_write_all(fd, text, strlen(text)) || fsync(fd) < 0 || rename(draft, path) < 0)
        unlink(draft);
    close(fd);
}
