/* Finds the snapshot that "memtraced dump --base64" wrote into a log of a serial console.
 * docs/internals/stream-format.md has the format. Does no I/O. */
#pragma once

#include <gio/gio.h>

typedef struct MvConsoleLog MvConsoleLog;

MvConsoleLog *mv_console_log_new(void);
void mv_console_log_free(MvConsoleLog *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvConsoleLog, mv_console_log_free)

void mv_console_log_feed(MvConsoleLog *self, const void *bytes, gsize count);

/* Returns the last dump. If there is none it returns NULL, and sets no error. */
GBytes *mv_console_log_finish(MvConsoleLog *self, GError **error);
