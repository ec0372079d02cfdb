/* A process's address space: its areas, and the data segments of its modules. */
#pragma once

#include "collector/base/elf-headers.h"
#include "collector/scan/access.h"

typedef struct {
    uintptr_t start;
    uintptr_t end;
    uint64_t file; /* 0 for private anonymous memory. */
    bool starts_file : 1;
    bool readable : 1;
    bool writable : 1;
    bool executable : 1;
    bool shared : 1;
    bool is_device : 1;      /* Reading it may have effects. */
    bool is_memory_file : 1; /* Shared, but with no disk behind it. */
    bool is_ring : 1;
    bool is_libc : 1;
    bool is_shim : 1;
    bool is_brk_heap : 1;
    bool is_main_stack : 1;
    bool follows_guard : 1;   /* As the stack of a thread does. */
    bool is_thread_stack : 1; /* libc says so. Only mt_layout_cut_stacks() finds that out. */
} MtArea;

typedef struct {
    uintptr_t start;
    uintptr_t end;
    uint64_t file;
    uintptr_t bias;  /* Of its module. */
    uint16_t module; /* Once holder-names.c has had to read that from the process. */
} MtDataSegment;

typedef struct {
    MT_ARRAY(MtArea) areas; /* Sorted, as are the segments. */
    MT_ARRAY(MtDataSegment) segments;
    size_t tls_bytes; /* Of all modules together. */
    size_t largest_tls_bytes;
    uint32_t tls_modules;
} MtLayout;

/* Both return false past the limit of memory or time, and the first if the map cannot be read. */
bool mt_layout_read_areas(MtLayout *layout, MtAccess *access);
bool mt_layout_read_segments(MtLayout *layout, MtAccess *access);

/* The kernel merges a thread's stack with anonymous memory that lies just above it. This parts
 * them, where it can read directly and finds the stack's end. */
void mt_layout_cut_stacks(MtLayout *layout, MtAccess *access);

/* Of the module that starts in this area. */
bool mt_layout_read_headers(MtAccess *access, const MtArea *first, MtElfHeaders *out);

void mt_layout_clear(MtLayout *layout);

/* Whether this area and the next, which must exist, can be pieces of one stack. */
bool mt_area_continues(const MtArea *lower);

/* Makes one area of these two and those between. */
void mt_layout_join(MtLayout *layout, uint32_t first, uint32_t last);

/* The first area that ends after `address`, or NULL. */
const MtArea *mt_layout_area_from(const MtLayout *layout, uint64_t address);

/* The one that holds it, or NULL. */
const MtArea *mt_layout_area_at(const MtLayout *layout, uint64_t address);
