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
    guint stack; /* The last one that was charged. */
} MvAnnotatedPlace;

typedef struct {
    const MvFrame *frame;
    GArray *lines;     /* MvAnnotatedPlace, by file and line. */
    GArray *addresses; /* MvAnnotatedPlace, by module and address. */
    MvAnnotatedPlace whole;
} MvAnnotation;

/* MvAnnotation for each function that matches and has a cost, the heaviest first. The result has
 * a frame filter and stacks for `metric`, and those for the CPU fill that column. */
GPtrArray *mv_annotate(const MvResult *result, MvMetric metric, const char *pattern);
