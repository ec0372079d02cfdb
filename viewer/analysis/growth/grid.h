/* Lays a history on even intervals, and puts it to the trend test. Private to this folder. */
#pragma once

#include "viewer/analysis/growth/grower.h"
#include "viewer/capture/history.h"

/* Even cells, none narrower than the intervals that the history came in. */
typedef struct {
    guint64 start_tick;
    guint64 width;
    guint count;
    gboolean ends_with_process;
    gboolean is_idle; /* It ends where the process's load stopped. */
} MvGrid;

static inline guint64 mv_grid_end(const MvGrid *self)
{
    return self->start_tick + self->count * self->width;
}

/* Each element of `intervals` starts with an MvFloor. */
MvGrid mv_grid_lay(const GArray *intervals, guint64 from_tick, guint64 to_tick);
gboolean mv_grid_is_long_enough(const MvGrid *self);

/* Adds each cell's lowest floor to `series`. A time that no floor covers had one of zero. */
void mv_grid_add(const MvGrid *self, const GArray *floors, double *series);

/* For a history that adds up: in each cell, the start of the interval with the lowest point. */
void mv_grid_choose(const MvGrid *self, const MvHistory *history, guint64 *ticks);

/* Each cell's lowest reading of a measure. Returns FALSE if most cells have none. */
gboolean mv_grid_read_measure(const MvGrid *self, const MvHistory *history, MtMeasure measure,
                              double *out);

/* Fills in the times, rate and curve of `out`, or returns FALSE if the series is no steady growth.
 */
gboolean mv_grid_judge(const MvGrid *self, const double *series, MvGrower *out);

/* The rise per hour of a line through the cells that lie between two ticks. */
double mv_grid_slope(const MvGrid *self, const double *series, guint64 from_tick, guint64 to_tick);
