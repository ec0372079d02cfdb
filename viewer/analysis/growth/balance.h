/* Holds a process's growth against what the kernel charges it. */
#pragma once

#include "viewer/analysis/growth/groups.h"

typedef enum {
    MV_CHARGE_UNMEASURED,
    MV_CHARGE_FLAT,
    MV_CHARGE_UNSTEADY, /* It rose, in a way that is no steady growth. */
    MV_CHARGE_GROWS,
} MvChargeState;

typedef struct {
    MvChargeState state;
    guint64 rise_bytes;       /* For MV_CHARGE_UNSTEADY: since the first quarter of the range, */
    gboolean is_still_rising; /* and whether the last quarter had its share of that. */
    MvGrower trend;           /* For MV_CHARGE_GROWS, with its rate split into `causes`. */
    gint64 causes[MV_CAUSES]; /* Bytes per hour. Their sum is the trend's rate. */
    gboolean is_estimate;     /* The kernel did not tell which pages are whose. */
} MvBalance;

/* The cause under which a kind of site is charged, or MV_CAUSES if it takes no memory of its own.
 */
MvCause mv_cause_of_kind(MtSiteKind kind);

/* What the kernel counts for a cause between the heap and the unexplained rest. The allocator's
 * measure includes the heap. */
MtMeasure mv_measure_of_cause(MvCause cause);

/* `growers` are all that were found by stack. It corrects what they cost, and appends one with no
 * stack for each cause that they leave open. */
void mv_balance_init(MvBalance *self, const MvGrowthSearch *search, GArray *growers);

/* Whether a measure grows in any window. */
gboolean mv_judge_measure(const MvGrowthSearch *search, MtMeasure measure, MvGrower *out);

/* Judges how a series that is no steady growth has moved. Sets `state` and the rise. */
void mv_balance_note_rise(MvBalance *self, const double *series, guint count);
