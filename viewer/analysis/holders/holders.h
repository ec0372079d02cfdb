/* Who holds a process's blocks, from the summaries that its scans have sent. Blocks are chosen by
 * the nodes of their stacks. Any thread may call these, and those that find names may block.
 * All text is printable and translated. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"
#include "viewer/analysis/holders/leaks.h"

enum { MV_MAX_PATHS = 64 };

typedef struct {
    const MvScan *scan; /* The latest that knows of holders, or NULL. */
    /* If that was at the exit, the one before. A program may free what has grown as it ends. */
    const MvScan *earlier_scan;
    const MvScan *leak_scan;
    GArray *leaks;  /* MvLeak */
    guint8 *chosen; /* A flag for each site, or NULL for all. It limits only the lists. */
    const MvResidency *residency;
    const MvFrameFilter *frame_filter; /* Without these two, nothing can be explained. */
    MvResolver *resolver;
} MvHolders;

/* Looks at the scan of `leaks` and at earlier ones. Borrows the last three, which may be NULL. */
void mv_holders_init(MvHolders *self, const MvProcess *process, const guint8 *chosen,
                     const MvLeaks *leaks, const MvResidency *residency,
                     const MvFrameFilter *frame_filter, MvResolver *resolver);
void mv_holders_clear(MvHolders *self);

/* Why no holders are known, or NULL if they are. */
const char *mv_holders_describe_lack(const MvHolders *self);

typedef struct {
    guint32 node;
    guint64 bytes;
    guint64 blocks;
} MvHeldStack;

/* Adds up the MvHeldStack with one node, drops those with no bytes, and puts the heaviest first. */
void mv_held_stacks_merge(GArray *stacks);

/* Both give MvHeldStack, the heaviest first. Free the array. The stacks that can be explained: */
GArray *mv_holders_list_reached(const MvHolders *self);

/* What would be freed with each stack's blocks. Within one function a block counts once, for the
 * stack that retains the most. */
GArray *mv_holders_list_retained(const MvHolders *self);

typedef enum {
    MV_HOLDER_VARIABLE,
    MV_HOLDER_STACK,
    MV_HOLDER_THREAD_LOCAL,
    MV_HOLDER_MAPPING,
    MV_HOLDER_OTHER_MEMORY,
    MV_HOLDER_KERNEL,
    MV_HOLDER_UNKNOWN_HEAP, /* Those up to here are roots. */
    MV_HOLDER_BLOCKS,
    MV_HOLDER_PASSED, /* Blocks that the device had no room to tell apart. */
} MvHolderKind;

typedef struct {
    MvHolderKind kind;
    char *text;           /* "db.contexts", "blocks from context__init" or "a list from insert". */
    const MvFrame *frame; /* The variable's declaration, or the call that allocated. May be NULL. */
    guint32 node;         /* The stack of the blocks or of the mapping, or 0. */
    char *class_name;     /* Of a C++ object, or NULL. */
    gboolean is_linked;   /* The blocks form a list, a tree or a table. */
    guint64 offset;       /* Of the pointer in the step before, plus one. 0 if it varies. */
} MvHolder;

/* A chain of pointers that existed at the scan. Each block is counted on one path. */
typedef struct {
    GArray *steps; /* MvHolder, from the root on. */
    guint64 bytes; /* Of the chosen blocks, at its last step or held by that. */
    guint64 blocks;
    double share; /* Of MvWhy.bytes. */
    char *text; /* "db.contexts → blocks from context__init → a list from insert", no bytes. */
} MvHolderPath;

/* Those of the chosen blocks that one kind of holder points to. Shares can add up to more than 1.
 */
typedef struct {
    MvHolder holder;
    guint64 bytes; /* An estimate. */
    double share;  /* Of the blocks from the stacks that it points to. */
    char *text;    /* "about 80% are held by blocks from enqueue" */
} MvReferrer;

typedef struct {
    guint64 tick;  /* Of the scan. */
    guint64 bytes; /* The chosen blocks that it found a path to. */
    guint64 blocks;
    GArray *paths;      /* MvHolderPath, the heaviest first: 1 to MV_MAX_PATHS. */
    GArray *referrers;  /* MvReferrer, the heaviest first. */
    gboolean is_shared; /* Some blocks have several holders, so the referrers add to the paths. */
    guint64 retained_bytes;
    gboolean is_retained_lower_bound;
    gboolean is_estimate; /* The process's blocks are sampled. */
    gboolean is_partial;  /* Some of the process's blocks are on no path. */
    const char *caveat;   /* A sentence about those two, or NULL. */
    char *preview;        /* The first bytes of one block, escaped for quotes; or NULL. */
} MvWhy;

/* Returns NULL if no scan has found a path to any block from these stacks. */
MvWhy *mv_holders_explain(const MvHolders *self, const guint32 *nodes, guint node_count);

/* The same for the blocks of a structure; see structures.h. */
MvWhy *mv_holders_explain_rows(const MvHolders *self, const GArray *rows);
void mv_why_free(MvWhy *self); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvWhy, mv_why_free)

/* Whether most of one stack's blocks are held through those of the other, as a map's values are.
 * So are leaks and their owner, and the parts of a leaked cycle. It does not look for names. */
gboolean mv_holders_belong_together(const MvHolders *self, guint32 node, guint32 other_node);

typedef struct {
    guint32 from_node;
    guint32 to_node;
} MvCycleEdge;

/* Leaked blocks that point to each other in a ring. */
typedef struct {
    GArray *steps; /* MvHolder: each points to the next, and the last to the first. */
    GArray *edges; /* MvCycleEdge: those, and any others between the same blocks. */
    guint64 count; /* How many such rings there are. */
    char *text;    /* "blocks from accept → blocks from connect → back to the first" */
} MvCycle;

gboolean mv_holders_share_cycle(const MvHolders *self, guint32 node, guint32 other_node);

/* Returns NULL unless the latest scan found blocks from this stack in one. */
MvCycle *mv_holders_find_cycle(const MvHolders *self, guint32 node);
void mv_cycle_free(MvCycle *self); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvCycle, mv_cycle_free)

/* A few blocks that lie just above free memory, which the allocator therefore keeps resident. */
typedef struct {
    guint32 node;
    guint64 pinned_bytes; /* Free and resident. */
    guint64 blocks;
} MvPin;

/* MvPin, the heaviest first. It is empty where the kernel does not tell which pages are resident.
 * Free the array. */
GArray *mv_holders_list_pins(const MvHolders *self);
