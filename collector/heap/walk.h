/* Lists the live blocks of a process from its allocator's own records, with no symbols.
 *
 * A walk does no I/O: it sees the process through callbacks, and trusts nothing that it reads. It
 * knows glibc's malloc and both of musl's, with words of 4 or 8 bytes in this machine's byte order.
 * docs/internals/heaps.md has the layouts. */
#pragma once

#include "collector/base/budget.h"

enum { MT_HEAP_MAX_READ_BYTES = 1024 };

typedef struct {
    uintptr_t start;
    uintptr_t end;
} MtSpan;

/* Sorted, with a gap between any two. */
typedef MT_ARRAY(MtSpan) MtSpans;

/* Joins it with those that it touches. Returns false past the memory limit. */
bool mt_spans_add(MtSpans *spans, uintptr_t start, uintptr_t end);

/* The one that holds `address`, or NULL. */
const MtSpan *mt_spans_find(const MtSpans *spans, uintptr_t address);

typedef enum {
    MT_WALK_DONE,
    MT_WALK_UNKNOWN, /* No allocator that it knows has been used. Nothing was visited. */
    MT_WALK_TORN,    /* A thread is in the middle of changing the records, or they are damaged. */
    MT_WALK_STOPPED, /* By `read`, or by the memory limit. */
} MtWalkResult;

typedef enum {
    MT_WALK_STRICTLY,
    MT_WALK_PAST_LOCKS, /* The process is stopped, but some thread is always in the allocator. */
    MT_WALK_RUNNING,    /* The process runs, so what makes no sense is passed over. */
} MtWalkManner;

typedef struct MtHeapWalk MtHeapWalk;

typedef struct {
    const char *name;
    bool (*find)(MtHeapWalk *walk);
    MtWalkResult (*walk)(MtHeapWalk *walk);
    size_t (*measure)(MtHeapWalk *walk, uintptr_t address);
} MtHeapLayout;

extern const MtHeapLayout mt_heap_glibc, mt_heap_mallocng, mt_heap_old_musl;

/* The caller fills in the first part, and the rest starts as zeros. */
struct MtHeapWalk {
    /* Returns bytes that are valid until the next call, with zeros for what cannot be read, or NULL
     * to stop the walk. */
    const uint8_t *(*read)(void *context, uintptr_t address, size_t size);
    /* Whether the page has never been written. A search does not read such pages. */
    bool (*is_blank)(void *context, uintptr_t address);
    /* glibc's caches hold free blocks that look live. Each of those is visited a second time, with
     * `is_free`. Unless the walk ends as done, forget all that it has visited. */
    void (*visit)(void *context, uintptr_t address, size_t size, bool is_free);
    void *context;
    unsigned word_bytes;
    size_t page_bytes;
    MtWalkManner manner;
    bool is_libc_at_work; /* A thread has been stopped in libc's code, and not in a sleep. */
    bool has_one_thread;
    MtSpans data;  /* The writable segments of the modules. */
    MtSpans areas; /* Private, writable and anonymous memory. */
    uintptr_t break_start;

    /* These four are set before the first visit. */
    const MtHeapLayout *layout;
    uintptr_t state;       /* The allocator's own variable, or 0. */
    unsigned state_offset; /* Of the member that the layout goes by. */
    /* A block's size is what it has room for, which is less than this many bytes over what was
     * asked for. It is 1 if the allocator records the size itself. */
    unsigned grain_bytes;

    MtSpans regions;   /* The allocator's memory: blocks, free space and records. */
    bool is_unsettled; /* A few blocks may be missing, or be free. */
    bool has_stopped;
};

MtWalkResult mt_heap_walk(MtHeapWalk *walk);

/* The size of a block that a walk has visited, as it is now, or 0. */
size_t mt_heap_measure(MtHeapWalk *walk, uintptr_t address);

/* Frees the three lists. */
void mt_heap_walk_clear(MtHeapWalk *walk);
