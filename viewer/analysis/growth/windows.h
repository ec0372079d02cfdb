/* The stretches of a range in which growth is looked for. Private to this folder.
 *
 * The first is the whole range. A leak that began late is too short for that, so ever shorter ends
 * of the range follow. A leak whose load was stopped looks like a full cache, except that the
 * process has stopped working too, so the same are tried up to where the work stopped. */
#pragma once

#include "viewer/analysis/growth/grid.h"

enum { MV_MAX_WINDOWS = 16 };

typedef struct {
    guint count;       /* 0 if the range is too short. */
    guint64 idle_tick; /* When the load stopped, or 0. */
    MvGrid grids[MV_MAX_WINDOWS];
} MvWindows;

/* `history` may be NULL. Otherwise `intervals` are its own, and their work counts. */
void mv_windows_lay(MvWindows *self, const GArray *intervals, const MvHistory *history,
                    guint64 from_tick, guint64 to_tick, gboolean ends_with_process);

/* As mv_grid_judge(), for one of the windows. `whole` is the same series over the first window. */
gboolean mv_windows_judge(const MvWindows *self, guint window, const double *series,
                          const double *whole, MvGrower *out);
