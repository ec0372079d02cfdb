/* A result's values as people read them. Free each. */
#pragma once

#include "viewer/analysis/query/result.h"

/* With "≈" if allocations were sampled. */
char *mv_result_format(const MvResult *self, MvMetric metric, guint64 value);

/* "+1.2 MiB", "−40" or "±0". */
char *mv_format_change(MvMetric metric, guint64 before, guint64 after);
