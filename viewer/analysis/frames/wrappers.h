/* Recognizes allocation wrappers by what they do, which needs neither names nor code.
 *
 * A wrapper makes about one allocation for each call, and its callers decide the size. So its
 * blocks differ in size from one caller to the next, which those of a constructor do not. */
#pragma once

#include "viewer/capture/capture.h"

typedef struct MvWrappers MvWrappers;

/* Judges the capture as it is now, so call it on the thread that updates the capture. Any thread
 * may use the result, for as long as the capture lives. */
MvWrappers *mv_wrappers_find(const MvCapture *capture);
void mv_wrappers_free(MvWrappers *self); /* Accepts NULL. */

/* Whether the node's function is a wrapper, provided that what it calls there only allocates. */
gboolean mv_wrappers_contain(const MvWrappers *self, guint32 node);
