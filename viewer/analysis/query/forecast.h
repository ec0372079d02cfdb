/* Works out which limit is reached first if the growth in a result goes on, and when. */
#pragma once

#include "viewer/analysis/query/result.h"

/* Fills in the result's available memory and its forecast. Call it once its processes and all its
 * growth are known. */
void mv_forecast_make(MvResult *result);

/* The time from the latest reading until the nearest limit, counting the profiler's own memory as
 * room. Returns 0 if nothing nears a limit that is known. */
static inline guint64 mv_result_ticks_left(const MvResult *self)
{
    return self->forecast.ticks_left;
}
