/* A program becomes a daemon by forking and exiting. Its heap lives on in the child, and must not
 * count twice. */
#pragma once

#include "viewer/analysis/query/result.h"

/* Sets `has_handed_over` for such parents among a result's processes, and takes what they held out
 * of its totals and stacks. Their own figures stay, and so do their calls and leaks. */
void mv_handover_apply(MvResult *result);
