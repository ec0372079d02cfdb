/* Where a function's cost lies within it, by source line or by address. */
#pragma once

#include "viewer/analysis/profile/profile.h"

/* A place in a function, with the cost of the stacks through it. That includes what it calls. */
typedef struct {
    const MvFrame *frame;
    guint32 module;
    guint64 address; /* For a line, any one of its addresses. */
    gboolean is_return_address;
    guint64 values[MV_COLUMNS];
    guint stack; /* The last stack that was added, so that recursion counts once. */
} MvHotSpot;

typedef struct {
    const MvFrame *frame;
    GArray *lines;     /* MvHotSpot, by file and line. */
    GArray *addresses; /* MvHotSpot, by module and address. */
    MvHotSpot whole;
} MvAnnotation;

/* An MvAnnotation for each function that matches `pattern` and has a cost, the heaviest first.
 * `result` must have a frame filter, and stacks for `metric`. If it has stacks for the CPU too,
 * they fill that column. */
GPtrArray *mv_annotate(const MvResult *result, MvMetric metric, const char *pattern);
