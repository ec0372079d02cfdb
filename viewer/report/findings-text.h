/* The sections that the full text report has after its findings. Each writes nothing if it has
 * nothing to say. */
#pragma once

#include "viewer/report/report.h"

void mv_write_leaks(const MvResult *result, FILE *out);
void mv_write_growth(const MvResult *result, FILE *out);
/* All that the figures leave out: uncertain blocks, and what suppressions hid. */
void mv_write_suppressed(const MvResult *result, FILE *out);
void mv_write_generations(const MvProcessResult *process, const GArray *marks,
                          const MvFrameFilter *frame_filter, FILE *out);
void mv_write_residency(const MvProcessResult *process, FILE *out);
void mv_write_processes(const MvResult *result, FILE *out);
