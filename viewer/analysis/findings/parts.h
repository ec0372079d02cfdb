/* The pieces of evidence that findings are joined from: each leak, each grower by function, and so
 * on. */
#pragma once

#include "viewer/analysis/query/result.h"

enum { MV_UNITS = MT_UNIT_DESCRIPTORS + 1 };

/* A finding has the first of its parts' kinds. */
typedef enum {
    MV_FINDING_THREADS,
    MV_FINDING_DESCRIPTORS,
    MV_FINDING_FRAGMENTATION,
    MV_FINDING_CYCLE, /* No part has this kind. It is a leak whose blocks form a ring. */
    MV_FINDING_LEAK,
    MV_FINDING_GROWTH,
    MV_FINDING_IN_USE, /* Much of the heap when memory ran out, though not known to grow. */
    MV_FINDING_HELD,   /* Blocks that were there before the process was first seen. */
    MV_FINDING_UNSEEN, /* Anonymous memory from that time, which is not libc's heap. */
    MV_FINDING_DEVICE, /* It grows outside the traced processes' stacks. */
    MV_FINDING_KINDS,
} MvFindingKind;

typedef enum {
    MV_HOLDING_PATH,
    MV_HOLDING_LEAKED,
    MV_HOLDING_UNREACHED,
    MV_HOLDING_UNKNOWN
} MvHolding;

/* What old blocks have in common with new ones. */
typedef enum { MV_MATCH_NONE, MV_MATCH_SIZE, MV_MATCH_HOLDER } MvMatch;

/* Blocks with no stacks that are held in one way; see old-blocks.h. */
typedef struct {
    GArray *groups; /* MvHeldStack, the heaviest first. */
    guint64 bytes;
    MvHolding holding;
    GArray *rows; /* Those of their structure, or NULL. */
    gboolean is_linked;
    MvMatch match;       /* If there is one, the part has the stack of the new blocks. */
    gboolean has_rivals; /* The blocks of other functions match too. */
} MvOldGroups;

void mv_old_groups_free(MvOldGroups *self);

typedef struct {
    MvFindingKind kind;
    const MvProcessResult *process; /* NULL for the device. */
    guint64 size_bytes;             /* What it has cost so far. */
    /* Parts of one program with the same family and function are one finding. */
    const char *family; /* NULL if it stands alone. */
    const char *function;

    const MvFrame *frame; /* The user's. NULL if it has no stack. */
    guint32 node;
    guint frame_index; /* In the shown stack of `node`. */
    guint32 frame_node;
    gboolean is_tail_call; /* `frame` is the caller of `function`. */

    const MvLeak *leak;
    const MvGrower *grower;
    GArray *shares;     /* MvShare: the sites of `grower` that are in this part, or NULL. */
    double share;       /* Their sum, or 1. */
    gboolean is_leaked; /* A scan found most of that growth unreachable. */
    guint64 wasted_bytes;
    const MvDeviceGrower *device;
    MvOldGroups *old;
} MvPart;

/* An array of MvPart that owns their shares and old blocks. */
GArray *mv_parts_new(void);

/* Appends the parts of one process's leaks, growth and fragmentation. */
void mv_add_process_parts(GArray *parts, const MvResult *result, const MvProcessResult *process);

/* These append what the `parts` so far do not explain. */
void mv_add_parts_in_use(GArray *parts, const MvResult *result);
void mv_add_device_parts(GArray *parts, const MvResult *result);

/* Whether what grows on the device is large enough to be a finding. */
gboolean mv_device_grower_matters(const MvDeviceGrower *grower, const MvResult *result);
/* Whether it is a traced process whose own growth is known. */
gboolean mv_device_grower_is_explained(const MvDeviceGrower *grower, const MvResult *result);

/* Sets the part's node, frame and function to the first frame of a stack that is the user's. */
void mv_part_place(MvPart *self, const MvFrameFilter *frame_filter, guint32 node);
