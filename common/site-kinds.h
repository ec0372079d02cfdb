/* What each kind of site holds. Code asks this table rather than naming kinds, so a new kind needs
 * only a row. */
#pragma once

#include "common/format.h"

#include <stdbool.h>

typedef enum { MT_UNIT_NONE, MT_UNIT_BYTES, MT_UNIT_THREADS, MT_UNIT_DESCRIPTORS } MtUnit;

typedef struct {
    const char *name;
    MtUnit unit;        /* A thread or a descriptor is booked as a block of size 1. */
    bool adds_to_heap;  /* Its bytes count in the process's heap and in the peak. */
    bool is_mapped;     /* Its bytes count in the process's mapped memory. */
    bool counts_blocks; /* It is released whole. A mapping can be released a page at a time. */
    bool is_scanned;    /* The leak scan tells whether its blocks are reachable. */
    /* For a kind that is address space: the kind whose sites, with the same stacks, hold the bytes
     * of it that are resident or swapped. Otherwise 0. */
    MtSiteKind pages;
} MtSiteKindInfo;

/* A kind that a later release has added counts as nothing. */
static inline const MtSiteKindInfo *mt_site_kind(unsigned kind)
{
    static const MtSiteKindInfo kinds[] = {
        [MT_SITE_HEAP] = { "heap", .unit = MT_UNIT_BYTES, .adds_to_heap = true,
                           .counts_blocks = true, .is_scanned = true },
        [MT_SITE_MAPPING] = { "mapping", .unit = MT_UNIT_BYTES, .is_mapped = true,
                              .pages = MT_SITE_MAPPING_PAGES },
        [MT_SITE_POOL] = { "pool", .unit = MT_UNIT_BYTES, .counts_blocks = true },
        /* System V segments. */
        [MT_SITE_SHARED] = { "shared", .unit = MT_UNIT_BYTES, .is_mapped = true,
                             .pages = MT_SITE_MAPPING_PAGES },
        /* The program's own calls of brk and sbrk. */
        [MT_SITE_BREAK] = { "break", .unit = MT_UNIT_BYTES, .is_mapped = true,
                            .pages = MT_SITE_MAPPING_PAGES },
        [MT_SITE_THREAD_STACK] = { "thread_stack", .unit = MT_UNIT_BYTES,
                                   .pages = MT_SITE_THREAD_STACK_PAGES },
        [MT_SITE_MAPPING_PAGES] = { "mapping_pages", .unit = MT_UNIT_BYTES },
        [MT_SITE_THREAD_STACK_PAGES] = { "thread_stack_pages", .unit = MT_UNIT_BYTES },
        /* Each new depth of a stack goes to the deepest call that was seen. */
        [MT_SITE_MAIN_STACK] = { "stack", .unit = MT_UNIT_BYTES },
        /* Those that run, and those that have ended and wait to be joined. */
        [MT_SITE_THREAD] = { "thread", .unit = MT_UNIT_THREADS, .counts_blocks = true },
        [MT_SITE_FILE] = { "file", .unit = MT_UNIT_DESCRIPTORS, .counts_blocks = true },
        [MT_SITE_SOCKET] = { "socket", .unit = MT_UNIT_DESCRIPTORS, .counts_blocks = true },
        [MT_SITE_PIPE] = { "pipe", .unit = MT_UNIT_DESCRIPTORS, .counts_blocks = true },
        [MT_SITE_DMA_BUF] = { "dma_buf", .unit = MT_UNIT_DESCRIPTORS, .counts_blocks = true },
        [MT_SITE_DEVICE] = { "device", .unit = MT_UNIT_DESCRIPTORS, .counts_blocks = true },
        [MT_SITE_MEMORY_FILE] = { "memory_file", .unit = MT_UNIT_DESCRIPTORS,
                                  .counts_blocks = true },
        [MT_SITE_EVENT_SOURCE] = { "event_source", .unit = MT_UNIT_DESCRIPTORS,
                                   .counts_blocks = true },
        [MT_SITE_OTHER_DESCRIPTOR] = { "other_descriptor", .unit = MT_UNIT_DESCRIPTORS,
                                       .counts_blocks = true },
        [MT_SITE_KINDS] = { "unknown", .unit = MT_UNIT_NONE },
    };
    return &kinds[kind < MT_SITE_KINDS ? kind : MT_SITE_KINDS];
}
