/* The pointers between blocks. While the program is stopped, its memory is read once, in order, and
 * only what may be a pointer is kept. Following the pointers is left until it runs again. */
#pragma once

#include "collector/scan/access.h"
#include "collector/scan/live-blocks.h"
#include "collector/scan/noise.h"

typedef enum { MT_UNREACHED, MT_REACHED_INSIDE, MT_REACHED } MtReach;

#define MT_NO_SOURCE UINT32_MAX
#define MT_NO_SLOT UINT32_MAX

/* A word that points to a block from among random data. It counts only if chance.h believes it. */
typedef struct {
    uint32_t block;
    uint32_t site; /* The block's. */
    uint32_t offset;
    uint32_t
        source;    /* The site of the block that has the word, or a number past those for a root. */
    uint32_t slot; /* The place that is kept for it among the pointers, unless it is in a root. */
    uint8_t setting; /* An MtSetting. */
    bool has_usual_offset;
    bool is_believed;
} MtSuspect;

typedef struct {
    MtLiveBlocks *live;
    MT_ARRAY(uintptr_t) pointers; /* Those of each block start at its `first_pointer`. */
    MT_ARRAY(uint8_t) reach;      /* An MtReach for each block: so far, from the roots alone. */
    unsigned word_bytes;
    uint64_t root_bytes;

    /* These are used only for a 32-bit program. */
    MtNoiseMap noise_map;
    MT_ARRAY(MtSuspect) suspects;
    MT_ARRAY(uint32_t) noise_words; /* By source. */
    uint32_t site_count;
} MtGraph;

/* Those that return a bool give false past the limit of memory or time. */
bool mt_graph_init(MtGraph *graph, MtLiveBlocks *live, unsigned word_bytes);
void mt_graph_clear(MtGraph *graph);

bool mt_graph_read_blocks(MtGraph *graph, MtAccess *access);

typedef enum {
    MT_ROOT_PRIVATE,
    MT_ROOT_SHARED,           /* Its pages are brought in if need be. */
    MT_ROOT_STACK,            /* Private, and likely to point just past blocks. */
    MT_ROOT_ALLOCATOR_TRACES, /* The same, and also to free chunks. */
} MtRootKind;

/* Reads [start, end) as a root, but for the blocks in it. */
bool mt_graph_read_root(MtGraph *graph, MtAccess *access, uintptr_t start, uintptr_t end,
                        MtRootKind kind);

/* The same for a few words that are at hand, such as registers. */
void mt_graph_add_root_words(MtGraph *graph, const void *bytes, size_t size, MtRootKind kind);

/* A 32-bit program's value, from a register that may be wider. */
static inline uintptr_t mt_graph_narrow(const MtGraph *graph, uint64_t value)
{
    return graph->word_bytes == sizeof(uint32_t) ? (uint32_t)value : (uintptr_t)value;
}

static inline void mt_graph_reach(MtGraph *graph, uint32_t block, MtReach reach)
{
    if (reach > graph->reach.items[block])
        graph->reach.items[block] = reach;
}

static inline uintptr_t mt_word_at(const void *bytes, unsigned word_bytes)
{
    uint32_t narrow;
    uintptr_t wide;
    if (word_bytes == sizeof narrow) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}

/* One word of private memory, or 0 if it cannot be read. */
uintptr_t mt_graph_read_word(const MtGraph *graph, MtAccess *access, uintptr_t address);
