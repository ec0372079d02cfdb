/* The text report's lists of heaviest stacks. */
#pragma once

#include "viewer/export/export.h"

/* Writes nothing if the metric's total is zero. */
void mv_write_heaviest_stacks(const MvResult *result, MvMetric metric, guint count,
                              MvResolver *resolver, FILE *out);
