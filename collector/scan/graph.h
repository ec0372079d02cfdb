/* The pointers between blocks. While the program is stopped, its memory is read once, in order, and
 * only what may be a pointer is kept. Following the pointers is left until it runs again. */
#pragma once

#include "collector/scan/access.h"
#include "collector/scan/live-blocks.h"

typedef enum { MT_UNREACHED, MT_REACHED_INSIDE, MT_REACHED } MtReach;

typedef struct {
    MtLiveBlocks *live;
    MT_ARRAY(uintptr_t) pointers; /* Those of each block start at its `first_pointer`. */
    MT_ARRAY(uint8_t) reach;      /* An MtReach for each block: so far, from the roots alone. */
    unsigned word_bytes;
    uint64_t root_bytes;
} MtGraph;

/* Those that return a bool give false past the limit of memory or time. */
bool mt_graph_init(MtGraph *graph, MtLiveBlocks *live, unsigned word_bytes);
void mt_graph_clear(MtGraph *graph);

bool mt_graph_read_blocks(MtGraph *graph, MtAccess *access);

typedef enum {
    MT_ROOT_PRIVATE,
    MT_ROOT_SHARED,
    MT_ROOT_ALLOCATOR_TRACES, /* Private, and likely to point to free chunks. */
} MtRootKind;

/* Reads [start, end) as a root, but for the blocks in it. */
bool mt_graph_read_root(MtGraph *graph, MtAccess *access, uintptr_t start, uintptr_t end,
                        MtRootKind kind);

/* The same for words that are at hand. */
void mt_graph_add_root_words(MtGraph *graph, const void *bytes, size_t size, MtRootKind kind);

/* A 32-bit program's value, from a register that may be wider. */
static inline uintptr_t mt_graph_narrow(const MtGraph *graph, uint64_t value)
{
    return graph->word_bytes == sizeof(uint32_t) ? (uint32_t)value : (uintptr_t)value;
}

static inline uintptr_t mt_graph_word(const MtGraph *graph, const void *bytes)
{
    uint32_t narrow;
    uintptr_t wide;
    if (graph->word_bytes == sizeof narrow) {
        memcpy(&narrow, bytes, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, bytes, sizeof wide);
    return wide;
}
