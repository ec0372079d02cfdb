/* The values that `memview check` compares with its limits, and the reasons to doubt them. */
#pragma once

#include "viewer/analysis/query/result.h"

/* For the peak, this is the highest of any one process. Leaks and growth are summed over the
 * processes. */
guint64 mv_limits_value(const MvResult *result, MvMetric metric);

/* Adds a printable sentence for each reason why the true value may be higher. */
void mv_limits_list_doubts(const MvResult *result, MvMetric metric, GPtrArray *doubts);
