#include "collector/snapshots/module-list.h"

#include "collector/base/autoclose.h"
#include "collector/base/state-folder.h"
#include "common/text.h"

#include <fcntl.h>
#include <stdio.h>

#define NAME "modules"
#define DRAFT "modules.draft"

enum { LIST_BYTES = 16 << 10 };

static char text[LIST_BYTES];

static size_t read_list(int folder)
{
    mt_autoclose int fd = openat(folder, NAME, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    text[size > 0 ? size : 0] = '\0';
    return strlen(text);
}

static bool has_line(const char *path)
{
    size_t length = strlen(path);
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if ((size_t)(end - line) == length && memcmp(line, path, length) == 0)
            return true;
    }
    return false;
}

bool mt_module_list_has(const char *path)
{
    mt_autoclose int folder = mt_state_folder_open(false);
    return folder >= 0 && read_list(folder) && has_line(path);
}

void mt_module_list_update(const MtModules *modules, int folder)
{
    MtWriter list = mt_writer(text, sizeof text);
    list.size = read_list(folder);
    /* Old firmware's paths make way at last. */
    if (list.size > LIST_BYTES / 4 * 3)
        text[list.size = 0] = '\0';
    size_t old_size = list.size;
    for (uint32_t id = 1; id <= mt_modules_count(modules); id++) {
        char path[MT_PATH_BYTES];
        mt_modules_path(modules, id, path);
        if (*path == '/' && !strchr(path, '\n') && !has_line(path))
            mt_text_join(&list, path, "\n", NULL);
    }
    if (list.size == old_size)
        return;
    unlinkat(folder, DRAFT, 0);
    mt_autoclose int fd = openat(folder, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0 && write(fd, text, list.size) == (ssize_t)list.size && fsync(fd) == 0)
        renameat(folder, DRAFT, folder, NAME);
    fsync(folder);
}
