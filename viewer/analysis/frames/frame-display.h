/* Helps to show stacks in little room: shortens names, and tells which frames are not the user's
 * code. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

/* In the runtime, or compiled into the program from the headers of a standard library. */
gboolean mv_frame_is_system(const MvFrame *frame);

/* A long C++ name without its result type, and with "…" for its template arguments and parameters.
 * Free it. */
char *mv_brief_function(const char *name);
