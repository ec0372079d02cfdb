#include "collector/ingest/resources-listing.h"

#include "collector/base/autoclose.h"
#include "collector/base/procfs.h"
#include "common/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The folder's first two positions are "." and "..". */
enum { FIRST_POSITION = 2 };

MtSiteKind mt_descriptor_kind_of_link(const char *link)
{
    /* The first match counts. A dma-buf has had a file system of its own since Linux 5.3. */
    static const struct {
        char prefix[23];
        uint8_t kind;
    } rules[] = {
        { "socket:", MT_SITE_SOCKET },
        { "pipe:", MT_SITE_PIPE },
        { "/dmabuf:", MT_SITE_DMA_BUF },
        { "anon_inode:dmabuf", MT_SITE_DMA_BUF },
        { "anon_inode:[event", MT_SITE_EVENT_SOURCE },
        { "anon_inode:[timerfd]", MT_SITE_EVENT_SOURCE },
        { "anon_inode:[signalfd]", MT_SITE_EVENT_SOURCE },
        { "anon_inode:[fanotify]", MT_SITE_EVENT_SOURCE },
        { "anon_inode:inotify", MT_SITE_EVENT_SOURCE },
        { "/memfd:", MT_SITE_MEMORY_FILE },
        { "/dev/shm/", MT_SITE_MEMORY_FILE },
        { "/run/shm/", MT_SITE_MEMORY_FILE },
        { "/tmp/shm/", MT_SITE_MEMORY_FILE }, /* OpenWrt's /dev/shm leads here. */
        { "/dev/", MT_SITE_DEVICE },
        { "/", MT_SITE_FILE },
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (strncmp(link, rules[i].prefix, strlen(rules[i].prefix)) == 0)
            return rules[i].kind;
    }
    return MT_SITE_OTHER_DESCRIPTOR;
}

static bool read_entries(DIR *folder, uint32_t first, MtDescriptorListing *out)
{
    out->count = 0;
    while (out->count < MT_LISTED_DESCRIPTORS) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return !errno;
        const char *name = entry->d_name;
        uint64_t number;
        if (!mt_text_read_number(&name, 10, &number) || number < first)
            continue;
        char link[32] = "";
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof link - 1) < 0 && errno == ENOENT)
            continue;
        out->numbers[out->count] = (uint32_t)number;
        out->kinds[out->count++] = mt_descriptor_kind_of_link(link);
    }
    return true;
}

bool mt_descriptor_listing_read(uint32_t pid, uint32_t uid, uint32_t first,
                                MtDescriptorListing *out)
{
    uint32_t task = mt_procfs_may_inspect(pid, uid) ? mt_procfs_find_living_task(pid) : 0;
    mt_autoclose int fd = task ? mt_procfs_open(task, "fd") : -1;
    if (fd < 0)
        return false;
    /* If this fails, the lower numbers are read and skipped. */
    lseek(fd, (off_t)first + FIRST_POSITION, SEEK_SET);
    DIR *folder = fdopendir(fd);
    if (!folder)
        return false;
    mt_steal_fd(&fd);
    bool is_read = read_entries(folder, first, out);
    closedir(folder);
    /* A dying task loses its memory before its descriptors, so it still had them all if this holds.
     */
    return is_read && mt_procfs_is_alive(task);
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

bool mt_descriptor_listing_has(const MtDescriptorListing *listing, uint32_t number)
{
    return bsearch(&number, listing->numbers, listing->count, sizeof number, compare_numbers);
}
