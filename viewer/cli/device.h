/* Runs a link for a command: signals, --duration, and messages about the link. */
#pragma once

#include "viewer/cli/options.h"
#include "viewer/link/link.h"

/* Connects to the options' device, and has it fetch the modules that their paths lack. */
MvLink *mv_device_connect(const MvOptions *options, GError **error);

/* Writes to `fd` until --duration, a signal, the stream's end or mv_link_finish(). */
gboolean mv_device_record(MvLink *link, const MvOptions *options, int fd, const char *path,
                          GError **error);

/* Returns FALSE to finish. */
typedef gboolean (*MvWatcher)(MvCapture *capture, gpointer data);

/* The same to a temporary capture, which is updated before each call of `watcher` and at the end.
 * `watcher` may be NULL. Unref `*out`, which may be set on failure too. */
gboolean mv_device_watch(MvLink *link, const MvOptions *options, MvCapture **out, guint interval_ms,
                         MvWatcher watcher, gpointer data, GError **error);

/* Runs on another thread, and sets `error` if it fails. `snapshots` has MvSnapshot, latest first.
 */
typedef void (*MvSnapshotTask)(MvLink *link, const GPtrArray *snapshots, GCancellable *cancellable,
                               gpointer data, GError **error);

/* Runs `task`, and waits for the modules of the captures that it fetched. The second connects
 * first. */
gboolean mv_device_run_task(MvLink *link, MvSnapshotTask task, gpointer data, GError **error);
gboolean mv_device_visit(const MvOptions *options, MvSnapshotTask task, gpointer data,
                         GError **error);
