/* What the kernel charges a result's processes over time, split by cause. It comes from the history
 * that the collector keeps, so it also covers the time before a viewer connected. Like that
 * history, it shows each interval's lowest point. */
#pragma once

#include "viewer/analysis/findings/finding.h"

enum { MV_CAUSE_COLUMNS = 512, MV_MAX_HEAP_BANDS = 6 };

typedef struct {
    MvCause cause;
    /* For the heap, the band is this finding's blocks. For another cause, the band is all of that
     * cause, and this is its largest finding. May be NULL. */
    const MvFinding *finding;
    double bytes[MV_CAUSE_COLUMNS];
    double latest_bytes; /* In the last column in which any band has some. */
} MvBand;

typedef struct {
    guint64 from_tick;
    guint64 to_tick;
    gboolean knows_pages; /* Otherwise all but the heap is under MV_CAUSE_UNEXPLAINED. */
    double highest_bytes; /* Of the bands' sum. */
    guint band_count;     /* 0 if there is no history. */
    MvBand bands[MV_MAX_HEAP_BANDS + MV_CAUSES]; /* Those with a finding first, in its order. */
} MvCauses;

/* Borrows the findings, which are those of `result`. Call it on the thread that updates the
 * capture, and free it with g_free(). */
MvCauses *mv_causes_new(const MvResult *result, const GPtrArray *findings, guint64 from_tick,
                        guint64 to_tick);
