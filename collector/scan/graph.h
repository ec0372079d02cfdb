/* Follows the pointers between blocks, by reading them in the program's memory. How each block has
 * been reached is its state in the table, so as a rule no pointer is kept.
 *
 * A block that has been found but not read is pending. Its address waits in a queue. If the queue
 * overflows, a sweep through all blocks finds the pending ones, and reads them in the order of
 * their addresses, which is also the quicker way for so many. */
#pragma once

#include "collector/holders/cycles.h"
#include "collector/holders/labeller.h"
#include "collector/scan/chance.h"
#include "collector/scan/heap-cache.h"
#include "collector/scan/live-blocks.h"
#include "collector/scan/pointer-copy.h"

typedef enum {
    MT_PENDING, /* So is a block that was allocated after the scan began. */
    MT_UNREACHED,
    MT_PENDING_INSIDE,
    MT_REACHED_INSIDE,
    MT_REACHED,
    MT_SEEN, /* These two are for those that the roots miss. */
    MT_MAY_BE_OWNER,
} MtReach;

/* How pointers are followed. */
typedef struct {
    unsigned open; /* Bit n: a block that has state n is entered. */
    MtReach pending;
    MtReach done;
    bool needs_starts; /* A pointer into a block only makes it MT_PENDING_INSIDE. */
    void (*note)(void *context, const MtBlock *block); /* Of each block entered. May be NULL. */
    void *context;
    MtCycles *cycles;  /* Is told of each pointer. May be NULL. */
    bool is_rereading; /* Only blocks with stale labels are entered, and no state changes. */
} MtSpread;

enum { MT_NEAR_BLOCKS = 256, MT_LISTED_STALE_BLOCKS = 256 };

/* It starts as zeros, but for the first six and the cache's. */
typedef struct {
    MtLiveBlocks *live;
    MtAccess *access;
    const MtLayout *layout;
    unsigned word_bytes;
    /* Lets the program run on, once a copy is ready. NULL if none is to be made. */
    bool (*resume)(void *context);
    void *resume_context;
    MtPointerCopy copy;
    MtHeapCache cache;
    MtChance chance;
    MtLabeller labeller;
    MtSpread spread;
    uint64_t block_count;
    uint64_t root_bytes;
    bool has_pending_inside;
    uint64_t entered_count;
    uint64_t following_since_us;
    uint32_t stale_count; /* It goes on counting past those that are listed. */
    uintptr_t stale[MT_LISTED_STALE_BLOCKS];

    uintptr_t *queue;
    uint32_t queue_capacity;
    uint32_t queue_start;
    uint32_t queue_count;
    bool needs_sweep;
    const MtSweep *sweep; /* The one under way, or NULL. */
    uintptr_t reading;    /* The block whose pointers are being added. */
    uint32_t steps;
    uint32_t near_count; /* Pending blocks close to that one. They come next. */
    uintptr_t near[MT_NEAR_BLOCKS];
} MtGraph;

/* Those that return a bool give false past the limit of memory or time. This one makes every block
 * unreached, unless it passes `is_kept`, and gets ready for the roots. */
bool mt_graph_start(MtGraph *graph, const MtProcess *process, MtBlockTest *is_kept, void *context);
void mt_graph_clear(MtGraph *graph);

typedef enum {
    MT_ROOT_PRIVATE,
    MT_ROOT_SHARED,           /* Its pages are brought in if need be. */
    MT_ROOT_STACK,            /* Private, and likely to point just past blocks. */
    MT_ROOT_ALLOCATOR_TRACES, /* The same, and also to free chunks. */
    MT_ROOT_UNKNOWN_HEAP,     /* Blocks that the table lacks, and free memory. */
} MtRootKind;

/* Says what the roots that are read from now on belong to. */
static inline void mt_graph_name_root(MtGraph *graph, MtLink link, uint32_t id)
{
    graph->labeller.root = (MtRoot){ link, id };
}

/* Reads [start, end) as a root, but for the blocks in it. */
bool mt_graph_read_root(MtGraph *graph, uintptr_t start, uintptr_t end, MtRootKind kind);

/* The same for a few words that are at hand, such as registers. */
void mt_graph_add_root_words(MtGraph *graph, const void *bytes, size_t size, MtRootKind kind);

/* Adds a pointer to this block. */
void mt_graph_reach(MtGraph *graph, const MtEntry *entry, bool is_inside);

/* The block's label has become stale. */
void mt_graph_note_stale(MtGraph *graph, const MtEntry *entry);

/* Adds the pointers in a block. */
bool mt_graph_read_block(MtGraph *graph, const MtBlock *block);

/* Reads pending blocks until there are none. */
bool mt_graph_follow(MtGraph *graph);

/* Once all that can be reached is known, reads the blocks with stale labels again, for as long as
 * there is time to spare. */
bool mt_graph_settle_labels(MtGraph *graph);

/* Follows pointers to the starts of blocks from now on, as for the roots. */
void mt_graph_spread_to_starts(MtGraph *graph);

/* A 32-bit program's value, from a register that may be wider. */
static inline uintptr_t mt_graph_narrow(const MtGraph *graph, uint64_t value)
{
    return graph->word_bytes == sizeof(uint32_t) ? (uint32_t)value : (uintptr_t)value;
}

/* One word of private memory, or 0 if it cannot be read. */
uintptr_t mt_graph_read_word(const MtGraph *graph, uintptr_t address);
