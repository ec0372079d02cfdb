#include "collector/measure/pagemap.h"

#include <unistd.h>

enum { WINDOW_PAGES = 512, PRESENT_BIT = 63, SWAPPED_BIT = 62, SHARED_BIT = 61, GUARD_BIT = 58 };

bool mt_pagemap_count(int fd, uint64_t start, uint64_t end, bool counts_shared, uint64_t *bytes)
{
    const unsigned page_bits = (unsigned)__builtin_ctzl((unsigned long)sysconf(_SC_PAGESIZE));
    const uint64_t wanted = 1ULL << PRESENT_BIT | 1ULL << SWAPPED_BIT;
    const uint64_t unwanted = (uint64_t)!counts_shared << SHARED_BIT;
    /* The kernel marks a guard page as swapped. */
    const uint64_t guard = 1ULL << SWAPPED_BIT | 1ULL << GUARD_BIT;
    for (uint64_t page = start >> page_bits; page < end >> page_bits;) {
        uint64_t entries[WINDOW_PAGES];
        uint64_t left = (end >> page_bits) - page;
        size_t count = left < WINDOW_PAGES ? (size_t)left : WINDOW_PAGES;
        ssize_t size = pread(fd, entries, count * sizeof *entries, (off_t)(page * sizeof *entries));
        if (size != (ssize_t)(count * sizeof *entries))
            return false;
        uint64_t pages = 0;
        for (size_t i = 0; i < count; i++)
            pages +=
                entries[i] & wanted && !(entries[i] & unwanted) && (entries[i] & guard) != guard;
        *bytes += pages << page_bits;
        page += count;
    }
    return true;
}
