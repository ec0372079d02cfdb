#include "collector/base/state-folder.h"

#include "collector/base/autoclose.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define TMPFS_TYPE 0x01021994U
#define RAMFS_TYPE 0x858458f6U

static char path[PATH_MAX];
static bool is_in_shared_folder;

/* Whether the folder, or else the nearest one above it that exists, can be written. */
static bool can_be_written(void)
{
    char above[PATH_MAX];
    mt_text_copy(above, sizeof above, path);
    for (char *slash; access(above, F_OK) != 0 && (slash = strrchr(above + 1, '/'));)
        *slash = '\0';
    return access(above, W_OK) == 0;
}

static bool choose(const char *base, const char *below)
{
    char here[PATH_MAX];
    MtWriter text = mt_writer(path, sizeof path);
    if (!base || !*base)
        return false;
    if (*base != '/' && getcwd(here, sizeof here))
        mt_text_join(&text, here, "/", NULL);
    mt_text_join(&text, base, below, NULL);
    return true;
}

static bool choose_if_writable(const char *base, const char *below)
{
    return choose(base, below) && can_be_written();
}

const char *mt_state_folder_path(void)
{
    if (*path || choose(getenv("MEMTRACE_STATE"), "") ||
        (geteuid() == 0 ? choose_if_writable("/var/lib", "/memtrace")
                        : choose_if_writable(getenv("XDG_STATE_HOME"), "/memtrace") ||
                              choose_if_writable(getenv("HOME"), "/.local/state/memtrace")))
        return path;
    snprintf(path, sizeof path, "/tmp/memtrace-%u", (unsigned)geteuid());
    is_in_shared_folder = true;
    return path;
}

static void create(void)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

int mt_state_folder_open(bool creates)
{
    mt_state_folder_path();
    if (creates && access(path, F_OK) != 0) {
        create();
        if (mkdir(path, 0700) != 0 && errno != EEXIST)
            return -errno;
    }
    /* In /tmp, another user may have got there first. */
    mt_autoclose int fd =
        open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_in_shared_folder ? O_NOFOLLOW : 0));
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return -errno;
    return is_in_shared_folder && status.st_uid != geteuid() ? -EACCES : mt_steal_fd(&fd);
}

bool mt_state_folder_is_volatile(void)
{
    struct statfs status;
    return statfs(mt_state_folder_path(), &status) == 0 &&
           ((uint32_t)status.f_type == TMPFS_TYPE || (uint32_t)status.f_type == RAMFS_TYPE);
}
