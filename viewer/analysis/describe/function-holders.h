/* All that is known of who holds one function's blocks in one process: what `memview why` prints,
 * and the window's Holders page shows. Finding names may block. */
#pragma once

#include "viewer/analysis/query/result.h"

typedef struct {
    const MvProcessResult *process;
    const MvFrame *frame; /* Of the heaviest stack. */
    guint32 node;
    gboolean grows;
    MvWhy *why;     /* NULL if none of its blocks was reached. */
    MvCycle *cycle; /* May be NULL. */
    guint64 leaked_bytes;
    guint64 leaked_blocks;
    guint64 pinned_bytes;
    guint64 pinning_blocks;
} MvFunctionHolders;

typedef gboolean MvFrameTest(const char *pattern, const MvFrame *frame);

/* MvFunctionHolders for at most `limit` functions: those that grow, and then the heaviest. A block
 * belongs to the first function of its stack that is the user's. With a pattern, it lists the
 * functions that match; or if none does, all that was allocated under a frame that matches. The
 * array borrows from `result`, which needs a resolver. */
GArray *mv_list_function_holders(const MvResult *result, const char *pattern, MvFrameTest *matches,
                                 guint limit);

/* Sentences to free, for what the paths do not show: how much would be freed, what is leaked, and
 * what is pinned. */
GPtrArray *mv_function_holders_describe(const MvFunctionHolders *self);

/* Why no process has holders, or NULL if one has. */
const char *mv_describe_missing_holders(const MvResult *result);
