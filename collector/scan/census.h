/* Brings a process's table of blocks in step with its allocator's records; see model/groups.h.
 *
 * Blocks that the table lacks are filed under their groups. Those that it has, but that the
 * allocator has taken back, are released: a program that had saved the address of `free` before it
 * was attached goes past the hooks. */
#pragma once

#include "collector/heap/address-map.h"
#include "collector/heap/walk.h"
#include "collector/pause/freeze.h"
#include "collector/scan/heap-cache.h"

/* What the map of starts says of 16 bytes. */
enum { MT_START_NONE, MT_START_AT_0, MT_START_AT_8, MT_START_REACHED };

/* The site that blocks with this size and first word belong to. */
typedef struct {
    uintptr_t word;
    uint32_t size_group;
    uint32_t site_plus_one;
} MtKnownGroup;

enum { MT_KNOWN_GROUPS = 256 };

/* It starts as zeros, but for the first four. Call everything here during a scan's loan. */
typedef struct {
    MtProcess *process;
    MtAccess *access;
    MtLayout *layout;
    const MtFreeze *freeze;
    MtHeapWalk walk;
    MtHeapCache cache;
    bool is_whole;  /* The latest walk has come to its end, so `walk` has the regions. */
    bool is_short;  /* It was stopped for lack of memory. */
    MtTally totals; /* By site, of the blocks that the table lacked. */
    MtMarker root;  /* Of the groups that they go to. */
    uint64_t tick;  /* Of their birth. */
    uint32_t steps;
    MtSpan plain_area; /* A pointer into it is no vtable's. */
    MtKnownGroup known[MT_KNOWN_GROUPS];

    /* These are for a count. */
    bool has_starts;
    MtAddressMap starts;
    MtAddressMap pages; /* Has a 1 for each page with a block, at 16 times the page's number. */
    uint64_t resident_bytes; /* Of blocks. */
} MtCensus;

/* For a process that is stopped. Unless it returns MT_WALK_DONE, no block has been added. */
MtWalkResult mt_census_list(MtCensus *census, MtWalkManner manner);

/* For a process that runs. It adds no block to the table, but gives the groups their totals if they
 * are not listed there. With memory to spare, it also maps where all blocks start. */
MtWalkResult mt_census_count(MtCensus *census);

/* The site of a block that a count has found, or MT_NO_SITE. */
uint32_t mt_census_find_site(MtCensus *census, uintptr_t address, size_t size);

void mt_census_clear(MtCensus *census);
