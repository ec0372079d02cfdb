/* The text report's lists of heaviest stacks. */
#pragma once

#include "viewer/export/export.h"

void mv_write_frame(const MvStackFrame *line, FILE *out);

/* One frame a line, innermost first. */
void mv_write_stack(guint32 node, MvResolver *resolver, FILE *out);

/* Writes nothing if the metric's total is zero. */
void mv_write_heaviest_stacks(const MvResult *result, MvMetric metric, guint count,
                              MvResolver *resolver, FILE *out);
