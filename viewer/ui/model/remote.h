/* What can be asked of a device while its link records: scans, marks, pauses, sampling, snapshots,
 * and what concerns its running processes. Emits "changed" when a getter has a new answer, and
 * "refused" with a printable reason. Use it from the main thread. */
#pragma once

#include "viewer/link/process-requests.h"

G_DECLARE_FINAL_TYPE(MvRemote, mv_remote, MV, REMOTE, GObject)

/* Takes `link`. */
MvRemote *mv_remote_new(MvLink *link);
MvLink *mv_remote_get_link(MvRemote *self); /* Any thread may call this. */

/* Stops looking for news, and cancels what is being fetched. */
void mv_remote_close(MvRemote *self);

/* With NULL for `events` it stops all sampling. */
void mv_remote_sample(MvRemote *self, const char *events, guint hz);

const GPtrArray *mv_remote_get_snapshots(MvRemote *self); /* MvSnapshot, the latest first. */

/* Copies a snapshot here. The result is its path. */
void mv_remote_fetch_snapshot(MvRemote *self, const char *name, GAsyncReadyCallback callback,
                              gpointer data);
char *mv_remote_fetch_snapshot_finish(GAsyncResult *task, GError **error);

typedef enum {
    MV_ACTION_LIST,
    MV_ACTION_INSPECT,
    MV_ACTION_ATTACH,
    MV_ACTION_DETACH
} MvProcessAction;

/* The outcome belongs to the task. An inspection is saved in the cache. */
void mv_remote_ask(MvRemote *self, MvProcessAction action, guint64 pid,
                   GAsyncReadyCallback callback, gpointer data);
MvOutcome *mv_remote_ask_finish(GAsyncResult *task, GError **error);

/* What is on its way from the device, or NULL. */
char *mv_remote_describe_work(MvRemote *self);
