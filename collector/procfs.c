#include "collector/procfs.h"

#include "collector/autoclose.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>

static bool is_usable(void)
{
    static int usable = -1;
    if (usable < 0) {
        char link[24] = "";
        const char *text = link;
        uint64_t pid;
        usable = readlink("/proc/self", link, sizeof link - 1) > 0 &&
                 mt_text_read_number(&text, 10, &pid) && pid == (uint64_t)getpid();
    }
    return usable;
}

static int open_file(uint32_t pid, const char *name)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    return is_usable() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* The first two numbers of statm: pages mapped and resident. */
static bool read_pages(uint32_t pid, uint64_t pages[2])
{
    mt_autoclose int fd = open_file(pid, "statm");
    char line[64] = "";
    const char *text = line;
    return fd >= 0 && read(fd, line, sizeof line - 1) > 0 &&
           mt_text_read_number(&text, 10, &pages[0]) && *text++ == ' ' &&
           mt_text_read_number(&text, 10, &pages[1]);
}

uint64_t mt_procfs_rss_bytes(uint32_t pid)
{
    uint64_t pages[2];
    return read_pages(pid, pages) ? pages[1] * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

bool mt_procfs_is_alive(uint32_t pid)
{
    uint64_t pages[2];
    if (!is_usable())
        return pid && (kill((pid_t)pid, 0) == 0 || errno == EPERM);
    return read_pages(pid, pages) && pages[0];
}

int mt_procfs_search_maps(uint32_t pid, uint64_t address, MtMapsSearch *search)
{
    mt_autoclose int fd = open_file(pid, "maps");
    if (fd < 0)
        return -ENOENT;
    mt_maps_search_start(search, address);
    while (!search->done) {
        char text[4096];
        ssize_t size = read(fd, text, sizeof text);
        if (size <= 0)
            return size ? -errno : 0;
        mt_maps_search_feed(search, text, (size_t)size);
    }
    return 0;
}
