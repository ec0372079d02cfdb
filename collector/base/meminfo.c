#include "collector/base/meminfo.h"

#include "collector/base/procfs.h"

#include <string.h>
#include <unistd.h>

static char text[2048];

static bool read_text(void)
{
    return mt_read_text_file("/proc/meminfo", text, sizeof text);
}

static int64_t field(const char *label)
{
    uint64_t kib;
    return mt_procfs_find_number(text, label, 10, &kib) ? (int64_t)kib : 0;
}

static uint32_t known(int64_t kib)
{
    return kib < 1 ? 1 : kib > UINT32_MAX ? UINT32_MAX : (uint32_t)kib;
}

static int64_t page_cache_kib(void)
{
    return field("\nCached:") + field("\nBuffers:") - field("\nShmem:");
}

static uint32_t available_kib(void)
{
    /* Linux tells since 3.14. */
    return known(strstr(text, "\nMemAvailable:") ? field("\nMemAvailable:")
                                                 : field("\nMemFree:") + page_cache_kib());
}

bool mt_meminfo_read(uint32_t kib[MT_SERIES_COUNT])
{
    if (!read_text())
        return false;
    kib[MT_SERIES_AVAILABLE] = available_kib();
    kib[MT_SERIES_PAGE_CACHE] = known(page_cache_kib());
    kib[MT_SERIES_SLAB] = known(field("\nSUnreclaim:"));
    kib[MT_SERIES_TMPFS] = known(field("\nShmem:"));
    kib[MT_SERIES_ANONYMOUS] = known(field("\nAnonPages:"));
    kib[MT_SERIES_KERNEL] =
        known(field("\nKernelStack:") + field("\nPageTables:") + field("\nVmallocUsed:"));
    kib[MT_SERIES_SWAP] = known(field("\nSwapTotal:") - field("\nSwapFree:"));
    return true;
}

uint64_t mt_meminfo_available_bytes(void)
{
    return read_text() ? available_kib() * 1024ULL : 0;
}

uint64_t mt_meminfo_room_bytes(void)
{
    enum { RESERVED_SHARE = 40, MOST_RESERVED_KIB = 8 << 10 };
    if (!read_text())
        return 0;
    /* Much of the slab that the kernel calls reclaimable never is. It also keeps some pages free.
     */
    int64_t kib = field("\nMemFree:") + field("\nActive(file):") + field("\nInactive(file):");
    int64_t reserved_kib = field("MemTotal:") / RESERVED_SHARE;
    kib = kib < available_kib() ? kib : available_kib();
    return known(kib - (reserved_kib < MOST_RESERVED_KIB ? reserved_kib : MOST_RESERVED_KIB)) *
           1024ULL;
}

uint64_t mt_meminfo_installed_bytes(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}
