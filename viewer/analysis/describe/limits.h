/* Holds a result against limits, for scripts. */
#pragma once

#include "viewer/analysis/query/result.h"

/* A peak is each process's own; leaks and growth are summed. */
guint64 mv_limits_value(const MvResult *result, MvMetric metric);

/* Adds a printable sentence for each reason why the true value may be higher. */
void mv_limits_list_doubts(const MvResult *result, MvMetric metric, GPtrArray *doubts);
