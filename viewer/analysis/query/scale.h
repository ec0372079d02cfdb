/* Makes ranges of different lengths comparable. What adds up over time is compared as a rate, by
 * scaling one range to the length of the other. */
#pragma once

#include "viewer/analysis/query/result.h"

/* Scales the totals, stacks and histograms of `baseline`, which no other thread has yet, to the
 * length of `result`, and sets its `scale`. Peaks, leaks and growth stay as they are. So does
 * everything if `result` is an instant or a generation, which have no length. */
void mv_result_scale_to(MvResult *baseline, const MvResult *result);

/* Whether the metric's values were multiplied by the result's `scale`. */
gboolean mv_result_is_scaled(const MvResult *self, MvMetric metric);
