/* The parts of a request that narrow it, each with its name and a way to take it away. */
#pragma once

#include "viewer/ui/model/view.h"

typedef enum {
    MV_FILTER_RANGE,
    MV_FILTER_PROCESS,
    MV_FILTER_THREAD,
    MV_FILTER_GENERATION,
    MV_FILTER_FOCUS,
    MV_FILTER_HIDDEN,
    MV_FILTER_WRAPPERS,
    MV_FILTER_SIZES,
    MV_FILTER_LIFETIMES,
    MV_FILTER_SUPPRESSED,
    MV_FILTER_BASELINE,
    MV_FILTER_ZOOM,
    MV_FILTERS,
} MvFilter;

/* NULL if the view's request does not have that filter. */
char *mv_filter_describe(MvFilter filter, const MvView *view);
void mv_filter_remove(MvFilter filter, MvRequest *request);
