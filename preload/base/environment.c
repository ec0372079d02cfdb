#include "preload/base/environment.h"

#include "preload/base/arena.h"
#include "preload/base/auxiliary.h"
#include "preload/base/libc.h"
#include "preload/base/system.h"

#include <string.h>

enum { MAX_SETTINGS = 32, MAX_SETTINGS_BYTES = 16 << 10, AUXILIARY_TYPES = 64 };

char **mt_environment;

const char *mt_environment_get(const char *name)
{
    return mt_variable_find(mt_environment, name);
}

static char **copy_with_room(char *const *from, size_t room)
{
    size_t count = 0;
    while (from && from[count])
        count++;
    char **copy = mt_arena_take((count + room + 1) * sizeof *copy);
    if (copy && count)
        memcpy(copy, from, count * sizeof *copy);
    return copy;
}

static void replace_in_place(char **list, const char *name, const char *entry)
{
    char **next = list;
    for (; *list; list++) {
        if (!mt_variable_value(*list, name))
            *next++ = *list;
    }
    next[0] = (char *)entry;
    next[1] = NULL;
}

/* Some programs look for the kernel's auxiliary vector behind the environment. */
static void append_auxiliary_vector(char **list)
{
    while (*list++) {
    }
    for (unsigned long type = AT_PHDR; type < AUXILIARY_TYPES; type++) {
        unsigned long value = mt_auxiliary_value(type);
        /* These are always there, and a reader may take a missing one for the worst case. */
        if (value || (type >= AT_UID && type <= AT_EGID) || type == AT_BASE || type == AT_SECURE) {
            *list++ = (char *)type;
            *list++ = (char *)value;
        }
    }
}

char **mt_environment_replace(char *const *from, const char *name, const char *entry)
{
    char **copy = copy_with_room(from, 1 + 2 * AUXILIARY_TYPES);
    if (copy) {
        replace_in_place(copy, name, entry);
        append_auxiliary_vector(copy);
    }
    return copy;
}

/* Restores the settings among the zero-terminated entries that `fd` holds. */
static void restore_settings(int fd, char **list)
{
    static char kept[MAX_SETTINGS_BYTES];
    static char piece[1024];
    size_t start = 0;
    size_t end = 0;
    unsigned count = 0;
    for (long size; (size = mt_syscall(SYS_read, fd, piece, sizeof piece)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (end < sizeof kept)
                kept[end++] = piece[i];
            if (piece[i])
                continue;
            if (end < sizeof kept && count < MAX_SETTINGS &&
                strncmp(&kept[start], MT_SETTING_PREFIX, strlen(MT_SETTING_PREFIX)) == 0) {
                replace_in_place(list, &kept[start], &kept[start]);
                count++;
                start = end;
            }
            end = start;
        }
    }
}

void mt_environment_capture(void)
{
    char **copy = copy_with_room(environ, MAX_SETTINGS);
    mt_environment = copy ? copy : environ;
    int fd = copy ? mt_open_to_read("/proc/self/environ") : -1;
    if (fd >= 0) {
        restore_settings(fd, copy);
        mt_close(fd);
    }
}
