/* Reads the text files that users write, such as suppressions and lists of devices. */
#pragma once

#include <glib.h>

/* Returns the text of a file or pipe as valid UTF-8, without a byte order mark. The file may be in
 * UTF-8 or UTF-16, and may have up to 1 MiB. Bytes that are not UTF-8 become U+FFFD, as they do in
 * names. On failure it returns NULL, and the error names the file. */
char *mv_text_file_read(const char *path, GError **error);
/* The same for a file that is already in memory. `path` is for messages. */
char *mv_text_file_decode(const char *bytes, gsize size, const char *path, GError **error);
