/* Lays floors on even intervals, and puts them to the trend test. Private to this folder. */
#pragma once

#include "viewer/analysis/growth/growth.h"

/* Even intervals, none narrower than those that the floors came in. */
typedef struct {
    guint64 start_tick;
    guint64 width;
    guint count;
} MvGrid;

/* `intervals` and `floors` are arrays of MvFloor. */
MvGrid mv_grid_lay(const GArray *intervals, guint64 from_tick, guint64 to_tick);
gboolean mv_grid_is_long_enough(const MvGrid *self);

/* Adds each interval's lowest floor to `series`. A time that no floor covers had one of zero. */
void mv_grid_add(const MvGrid *self, const GArray *floors, double *series);

/* Fills in all of `out` but its stack, or returns FALSE if the series is no steady growth. */
gboolean mv_grid_judge(const MvGrid *self, const double *series, gboolean ends_with_process,
                       MvGrower *out);
