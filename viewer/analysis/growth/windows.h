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
    /* For a history that adds up: the moment that stands for each cell. */
    guint64 ticks[MV_MAX_WINDOWS][MV_TREND_MAX_POINTS];
} MvWindows;

/* `history` may be NULL. Otherwise `intervals` are its own, and their work counts. */
void mv_windows_lay(MvWindows *self, const GArray *intervals, const MvHistory *history,
                    guint64 from_tick, guint64 to_tick, gboolean ends_with_process);

/* Fills in one series for one of the windows. Returns FALSE if it is unknown there. */
typedef gboolean MvSeriesReader(gconstpointer context, guint window, double *out);

/* As mv_grid_judge(), for the `series` that `read` gives for this window. */
gboolean mv_windows_judge(const MvWindows *self, guint window, const double *series,
                          MvSeriesReader *read, gconstpointer context, MvGrower *out);

/* The most that a series ever gave back. */
double mv_find_deepest_drop(const double *series, guint count);

/* Whether a series did in the time of `rise` what it had not done before: it passed all of its
 * earlier levels by more than it ever fell back, and much faster than it rose just before. */
gboolean mv_windows_is_new(const MvWindows *self, guint window, MvSeriesReader *read,
                           gconstpointer context, const MvGrower *rise);

/* Adds a series of the history to `sum`, for one of the windows. */
void mv_windows_add(const MvWindows *self, guint window, const MvHistory *history,
                    const MvSiteSeries *series, double *sum);
