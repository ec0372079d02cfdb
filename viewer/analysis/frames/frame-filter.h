/* Decides which frames of a stack are shown. It hides the frames that match a pattern, charges
 * allocation wrappers to their callers, and can keep only the stacks that pass through one
 * function. docs/memview.md describes the patterns. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

/* Each string may be NULL. */
typedef struct {
    const char *focus;
    const char *hidden;   /* Patterns, one a line. */
    const char *wrappers; /* Likewise. */
    gboolean folds_wrappers;
} MvFrameFilterRules;

typedef enum {
    MV_ROLE_SHOWN,
    MV_ROLE_HIDDEN,
    MV_ROLE_WRAPPER, /* It is hidden, with all that it calls. */
} MvFrameRole;

typedef struct MvFrameFilter MvFrameFilter;

/* Copies `rules`, and takes a reference to `resolver`. It serves the nodes that exist by now. */
MvFrameFilter *mv_frame_filter_new(const MvFrameFilterRules *rules, const MvNodes *nodes,
                                   MvResolver *resolver);
void mv_frame_filter_free(MvFrameFilter *self); /* Accepts NULL. */

/* Finds the functions that act as wrappers in the capture, whatever their names are. They stay in
 * the stacks. Call it at most once, before any other thread has the filter. */
void mv_frame_filter_find_wrappers(MvFrameFilter *self, const MvCapture *capture);

/* Any thread may call these. */
gboolean mv_frame_filter_acts_as_wrapper(const MvFrameFilter *self, guint32 node);
MvFrameRole mv_frame_filter_role(const MvFrameFilter *self, const MvFrame *frame);
/* An MvStackFrame for each frame that is shown, innermost first. There is always at least one. Free
 * the array. */
GArray *mv_frame_filter_stack(const MvFrameFilter *self, guint32 node);

/* These remember their answers, so one thread at a time may call them. */
gboolean mv_frame_filter_is_focused(MvFrameFilter *self, guint32 node);
/* The innermost node of the stack that has a frame to show. */
guint32 mv_frame_filter_leaf(MvFrameFilter *self, guint32 node);

/* The one frame that is shown for a stack whose frames are all hidden. */
extern const MvFrame mv_hidden_frame;
