/* Sentences about blocks that have no stacks; see findings/old-blocks.h. Free the strings. */
#pragma once

#include "viewer/analysis/findings/finding.h"

/* "41 MiB in 880,000 blocks of 48 bytes" */
char *mv_describe_group(const MvResult *result, const MvHeldStack *group);

/* "in a list from peers", for a part that is not a leak. */
char *mv_describe_holding(const MvPart *part);

/* The part's other groups, or NULL if it has none. */
char *mv_describe_other_groups(const MvResult *result, const MvOldGroups *old);

/* Says which old blocks are charged to the part's stack, and why. */
char *mv_describe_match(const MvResult *result, const MvPart *part);

/* Each of these gives NULL if it does not apply to the process. */
char *mv_describe_opening_balance(const MvResult *result, const MvProcessResult *process);
char *mv_describe_rss_split(const MvProcessResult *process);
char *mv_describe_old_blocks_problem(const MvProcessResult *process);
