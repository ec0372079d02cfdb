/* The text report's lists of heaviest stacks. */
#pragma once

#include "viewer/report/report.h"

void mv_write_frame(const MvStackFrame *line, FILE *out);

/* One frame a line, innermost first. */
void mv_write_stack(guint32 node, const MvFrameFilter *frame_filter, FILE *out);

/* The metric's total in a sentence, and its heaviest stacks. */
void mv_write_total(const MvResult *result, MvMetric metric, FILE *out);
void mv_write_ranked_stacks(const MvResult *result, MvMetric metric, guint count, FILE *out);

/* Both of those. It writes nothing if the metric's total is zero. */
void mv_write_heaviest_stacks(const MvResult *result, MvMetric metric, guint count, FILE *out);
