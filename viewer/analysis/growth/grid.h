/* Resamples floors to intervals of equal width, and runs the trend test on them. A floor is the
 * least memory that a site held during an interval. Private to this folder. */
#pragma once

#include "viewer/analysis/growth/growth.h"

/* Intervals of equal width, at least as wide as those that the floors were recorded in. */
typedef struct {
    guint64 start_tick;
    guint64 width;
    guint count;
} MvGrid;

/* `intervals` and `floors` are arrays of MvFloor. */
MvGrid mv_grid_lay(const GArray *intervals, guint64 from_tick, guint64 to_tick);
gboolean mv_grid_is_long_enough(const MvGrid *self);

/* Adds the lowest floor in each interval to `series`. A time that no floor covers counts as
 * zero. */
void mv_grid_add(const MvGrid *self, const GArray *floors, double *series);

/* Fills in all of `out` but its stack, or returns FALSE if the series is no steady growth. */
gboolean mv_grid_judge(const MvGrid *self, const double *series, gboolean ends_with_process,
                       MvGrower *out);
