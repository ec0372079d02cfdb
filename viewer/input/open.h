/* Opens a capture by its path. The file may also be a pipe, compressed, a console log that holds a
 * dump, or a file of heaptrack's. Each of those is first turned into a capture in a temporary file.
 */
#pragma once

#include "viewer/capture/capture.h"

/* Opens the file and indexes all of it. Damage is an error only if it is in the header. */
MvCapture *mv_capture_open(const char *path, GError **error);
/* Opens the file and leaves the indexing to mv_capture_update(). */
MvCapture *mv_capture_new_for_path(const char *path, GError **error);
