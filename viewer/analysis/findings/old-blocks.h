/* The parts of a heap that has no stacks: all of an inspected process's, and what an attached one
 * had allocated before. Where new blocks have the size and the holder of old ones, the old ones are
 * charged to the new ones' stack. */
#pragma once

#include "viewer/analysis/findings/parts.h"

/* The process's parts so far start at `first`. Those for old leaks may get a stack. */
void mv_add_old_parts(GArray *parts, guint first, const MvResult *result,
                      const MvProcessResult *process);

/* What the process holds in such blocks. */
MvHeldStack mv_sum_old_blocks(const MvResult *result, const MvProcessResult *process);

/* Its anonymous memory that is neither libc's heap nor a stack, if that is enough to hide what a
 * user is looking for. Otherwise 0. */
guint64 mv_measure_unseen_memory(const MvProcessResult *process);
