/* Matches frames against patterns, and recognizes well-known functions by name. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

/* Whether `pattern` matches the whole of `text`. A `*` stands for any characters, unless the
 * pattern has a parameter list. */
gboolean mv_name_matches(const char *pattern, const char *text);

/* Whether `pattern` matches the frame's function, with or without its parameters. */
gboolean mv_function_matches(const char *pattern, const MvFrame *frame);
/* Whether `pattern` matches the frame's function, module or source file. */
gboolean mv_frame_matches(const char *pattern, const MvFrame *frame);

/* A well-known function that only allocates for its caller. */
gboolean mv_frame_is_wrapper(const MvFrame *frame);

/* In the C or C++ runtime. */
gboolean mv_frame_is_runtime(const MvFrame *frame);

/* The length of `name` without the suffix of a compiler's clone, as in "f.isra.0" or "f() [clone
 * .cold]". */
gsize mv_function_name_length(const char *name);
