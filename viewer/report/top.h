/* One screen of `memview top`: what each function holds, and what it has done lately. */
#pragma once

#include "viewer/analysis/profile/profile.h"

#include <stdio.h>

typedef enum { MV_TOP_CPU, MV_TOP_LIVE, MV_TOP_ALLOCATIONS, MV_TOP_COLUMNS } MvTopColumn;

typedef struct {
    MvResult *whole;  /* With stacks for `held`. */
    MvResult *recent; /* With stacks for allocations and for `sampled`. */
    MvMetric sampled; /* What the first column shows. */
    MvMetric held;    /* What the second shows: live, descriptors or threads. */
    MvGrouping grouping;
    MvTopColumn order;
    guint limit; /* The most rows to show, or 0 for all. */
} MvTop;

/* Three lines of heading, and the rows. */
void mv_write_top(const MvTop *top, FILE *out);
