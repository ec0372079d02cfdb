/* The causes of a result's use of memory, in one list. The reports, `check` and the window all show
 * this list in its order. A finding joins whatever has one cause: the stacks of one function, a
 * leak and its growth, a container and what it holds, and the processes of one program. */
#pragma once

#include "viewer/analysis/findings/parts.h"

typedef struct {
    MvFindingKind kind;
    GArray *parts;         /* MvPart, the heaviest first. */
    const MvPart *lead;    /* The part that the finding is named after. */
    const MvGrower *trend; /* That of its heaviest part that grows, or NULL. */
    guint process_count;
    guint64 size_bytes; /* What it is ranked by. */

    /* Each is 0 if it does not apply. */
    guint64 per_hour[MV_UNITS]; /* By MtUnit. */
    guint64 held[MV_UNITS];     /* What grew, in the end. */
    guint64 leaked_bytes;
    guint64 leaked_blocks;
    guint64 wasted_bytes; /* Resident in the heap, but in no block. */
    guint64 used_bytes;   /* For MV_FINDING_IN_USE. */
    guint64 old_bytes;    /* Held, and there before the process was first seen. */
    gboolean is_lower_bound;
} MvFinding;

/* The stacks that a query should ask for. Without them there is no MV_FINDING_IN_USE. */
enum { MV_FINDING_STACK_METRICS = 1 << MV_METRIC_LIVE };

/* Returns MvFinding pointers, the largest first, which borrow from `result`. That has a frame
 * filter. Call this on the thread that updates the capture. It blocks while it finds names. */
GPtrArray *mv_list_findings(const MvResult *result);

/* Who holds the finding's blocks in the process of its lead, and the ring that they form. Each
 * returns NULL if that is unknown or does not apply. */
MvWhy *mv_finding_explain(const MvFinding *self);
MvCycle *mv_finding_find_cycle(const MvFinding *self);
