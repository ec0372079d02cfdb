/* Finds the first frame of a stack that is the user's to fix. It passes over the runtime, standard
 * and system libraries, and functions that only allocate for their callers. Any thread may call
 * these. */
#pragma once

#include "viewer/analysis/frames/frame-filter.h"

/* `stack` is from mv_frame_filter_stack(). If no frame is the user's, it picks the innermost one
 * that says something. */
guint mv_find_own_index(const MvFrameFilter *frame_filter, const GArray *stack);

/* That frame of the stack that ends in `node`. */
const MvFrame *mv_find_own_frame(const MvFrameFilter *frame_filter, guint32 node);

/* Whether the frame's name and module alone say that it is not the user's to fix. */
gboolean mv_frame_is_foreign(const MvFrame *frame);

/* Whether a frame of a stack is in the user's code. It may still act as a wrapper. */
gboolean mv_is_own_frame(const GArray *stack, guint index);
