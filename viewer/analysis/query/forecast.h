/* Works out when the device will run out of memory if the growth in a result goes on. */
#pragma once

#include "viewer/analysis/query/result.h"

/* Fills in the result's available memory. Call it once its processes and growth are known. */
void mv_forecast_find_available_memory(MvResult *result);

/* The time from `available_tick` until growth has used up the device's memory, counting the
 * profiler's own memory as available. Returns 0 if that cannot be estimated. */
guint64 mv_result_ticks_left(const MvResult *self);
/* Whether traced stacks grow at least as fast as the rest of the device does. */
gboolean mv_result_blames_stacks(const MvResult *self);
