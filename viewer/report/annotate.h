/* A function's source or disassembly, with its cost in the margin. */
#pragma once

#include "viewer/analysis/profile/annotation.h"

#include <stdio.h>

/* Shows the source if it can be found, unless `wants_code`; then the code; or else a list. */
void mv_write_annotation(const MvResult *result, MvMetric metric, const MvAnnotation *function,
                         gboolean wants_code, FILE *out);
