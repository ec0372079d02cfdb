#include "viewer/link/keys.h"

#include "viewer/base/files.h"

/* Each names a file and its one group. */
#define KEYS "keys"
#define DEVICES "devices"

enum { MAX_DEVICES = 10 };

static char *get_path(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "memtrace", name, NULL);
}

static GKeyFile *load(const char *name)
{
    g_autofree char *path = get_path(name);
    GKeyFile *file = g_key_file_new();
    g_key_file_load_from_file(file, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
    return file;
}

static void save(const char *name, GKeyFile *file)
{
    g_autofree char *text = g_key_file_to_data(file, NULL, NULL);
    g_autofree char *path = get_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_auto(MvAtomicFile) atomic_file = { 0 };
    if (mv_atomic_file_open(&atomic_file, path, NULL) &&
        mv_write_all(atomic_file.fd, text, strlen(text)))
        mv_atomic_file_commit(&atomic_file, NULL);
}

/* Brackets mean something in a key file. */
static char *get_entry_name(const char *device)
{
    return g_uri_escape_string(device, ":", FALSE);
}

char *mv_keys_look_up(const MvAddress *address)
{
    g_autoptr(GKeyFile) file = load(KEYS);
    g_autofree char *name = get_entry_name(address->name);
    return g_key_file_get_string(file, KEYS, name, NULL);
}

void mv_keys_remember(const MvAddress *address, const char *key)
{
    g_autofree char *known = mv_keys_look_up(address);
    if (g_strcmp0(known, key) == 0 || !g_utf8_validate(key, -1, NULL))
        return;
    g_autoptr(GKeyFile) file = load(KEYS);
    g_autofree char *name = get_entry_name(address->name);
    g_key_file_set_string(file, KEYS, name, key);
    save(KEYS, file);
}

void mv_keys_forget(const char *name)
{
    g_autoptr(GKeyFile) file = load(KEYS);
    g_autofree char *entry = get_entry_name(name);
    if (g_key_file_remove_key(file, KEYS, entry, NULL))
        save(KEYS, file);
}

GStrv mv_devices_list(void)
{
    g_autoptr(GKeyFile) file = load(DEVICES);
    GStrv names = g_key_file_get_string_list(file, DEVICES, "recent", NULL, NULL);
    return names ? names : g_new0(char *, 1);
}

static void change_devices(const char *name, gboolean puts_first)
{
    g_auto(GStrv) old = mv_devices_list();
    if (puts_first && g_strcmp0(old[0], name) == 0)
        return;
    const char *names[MAX_DEVICES] = { name };
    gsize count = puts_first;
    for (GStrv other = old; *other && count < MAX_DEVICES; other++) {
        if (!g_str_equal(*other, name))
            names[count++] = *other;
    }
    g_autoptr(GKeyFile) file = load(DEVICES);
    g_key_file_set_string_list(file, DEVICES, "recent", names, count);
    save(DEVICES, file);
}

void mv_devices_remember(const MvAddress *address)
{
    change_devices(address->name, TRUE);
}

void mv_devices_forget(const char *name)
{
    change_devices(name, FALSE);
    mv_keys_forget(name);
}
