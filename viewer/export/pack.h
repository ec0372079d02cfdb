/* Writes a capture with its names inside. */
#pragma once

#include "viewer/analysis/frames/resolver.h"

/* `resolver` is the capture's. Replaces `path` only on success. */
gboolean mv_pack(MvCapture *capture, MvResolver *resolver, const char *path, GError **error);
