/* What can be told about a frame from its names. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

/* All of `text`. A `*` stands for any characters, unless the pattern has a parameter list. */
gboolean mv_name_matches(const char *pattern, const char *text);

/* With or without its parameters. */
gboolean mv_function_matches(const char *pattern, const MvFrame *frame);
/* By its function, its module or its source file. */
gboolean mv_frame_matches(const char *pattern, const MvFrame *frame);

/* A well-known function that only allocates for its caller. */
gboolean mv_frame_is_wrapper(const MvFrame *frame);

/* In the C or C++ runtime. */
gboolean mv_frame_is_runtime(const MvFrame *frame);

/* Without what a compiler adds to its copies: "f.isra.0", "f() [clone .cold]". */
gsize mv_function_name_length(const char *name);
