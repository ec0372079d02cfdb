/* A shell on a device, which runs one command after another over a single ssh connection, so that
 * a password is asked for only once. Calls block. */
#pragma once

#include <gio/gio.h>

typedef struct MvRemoteShell MvRemoteShell;

/* `destination` is [USER@]HOST[:PORT]. Borrows `cancellable`, which may be NULL. */
MvRemoteShell *mv_remote_shell_open(const char *destination, GCancellable *cancellable,
                                    GError **error);
void mv_remote_shell_free(MvRemoteShell *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvRemoteShell, mv_remote_shell_free)

/* Runs a command of one line, and replaces `output` by what it wrote, errors included. Returns its
 * exit status, or -1 with an error if the connection is lost. */
int mv_remote_shell_run(MvRemoteShell *self, const char *command, GString *output, GError **error);

/* Makes a new executable file. `path` is in the shell's words. After a failure the shell is gone.
 */
gboolean mv_remote_shell_write(MvRemoteShell *self, const char *path, const void *data, gsize bytes,
                               GError **error);
