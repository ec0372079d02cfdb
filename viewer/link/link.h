/* Records a collector's stream to a file, and connects again whenever the link is lost.
 * Connecting and recording block, so run them on a thread; the rest may come from any thread. */
#pragma once

#include "viewer/link/device-files.h"
#include "viewer/link/requests.h"
#include "viewer/link/snapshots.h"
#include "viewer/symbols/paths.h"

typedef struct MvLink MvLink;

/* `problem` says why the link is down, and is NULL once it is back. */
typedef void (*MvLinkObserver)(const char *problem, gpointer data);

enum { MV_MAX_EVENTS_BYTES = 900 };

/* The fields of a start request; see docs/internals/perf-format.md. */
typedef struct {
    const char *events;
    guint64 hz, target, pid, flags;
} MvSampling;

MvLink *mv_link_new(const char *address, GError **error);
void mv_link_free(MvLink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvLink, mv_link_free)

const MvAddress *mv_link_address(const MvLink *self);

/* Keeps mv_link_connect() from remembering the device and its key. */
void mv_link_leave_no_trace(MvLink *self);

/* With no `key`, tries this user's local socket, and then the remembered key or none.
 * Remembers the device, and a key that works. Can be called again after MV_LINK_ERROR_KEY. */
gboolean mv_link_connect(MvLink *self, const char *key, GError **error);

/* Call these before mv_link_record(). The second copies the modules that stacks or holders name,
 * and that `paths` lacks, from the device to the cache. */
void mv_link_scan_at_finish(MvLink *self, guint64 serial); /* 0: every process. */
void mv_link_fetch_modules(MvLink *self, const MvSymbolPaths *paths);

/* Writes to `fd`, unless that is -1, until the collector ends the stream; then fetches the modules
 * that are left. Fails with MV_LINK_ERROR_LOST if the link is down when it is asked to finish.
 * `path` is for messages. */
gboolean mv_link_record(MvLink *self, int fd, const char *path, MvLinkObserver observer,
                        gpointer data, GError **error);

/* Each is sent as soon as the link is up. A label has at most MT_MAX_LABEL_BYTES. */
void mv_link_request_scan(MvLink *self, guint64 serial); /* 0: every process. */
void mv_link_request_mark(MvLink *self, const char *label);

/* These return a ticket, and are sent again after a lost link until they are served. `record` is
 * one record. A perf request leaves out its id, and has a reply once it is served. */
guint mv_link_request_pause(MvLink *self, guint64 serial, gboolean is_paused);
/* `events` has at most MV_MAX_EVENTS_BYTES, and `event` 0 means all. */
guint mv_link_request_sampling(MvLink *self, const MvSampling *sampling);
guint mv_link_stop_sampling(MvLink *self, guint64 event);
guint mv_link_send(MvLink *self, const void *record, gsize bytes);
gboolean mv_link_is_served(MvLink *self, guint ticket);
MvReply *mv_link_take_reply(MvLink *self, guint ticket);

/* A printable line about the file that is on its way, or NULL. */
char *mv_link_describe_fetch(MvLink *self);
void mv_link_stop_fetching(MvLink *self); /* Of modules, for good. */

/* These work while mv_link_record() runs. The list has MvSnapshot, latest first. */
gboolean mv_link_knows_snapshots(MvLink *self);
GPtrArray *mv_link_list_snapshots(MvLink *self);

/* These block another thread. The snapshot's modules follow later, if modules are fetched.
 * The second saves it in the cache, and returns its path. */
gboolean mv_link_save_snapshot(MvLink *self, const MvSnapshot *snapshot, const char *path,
                               GCancellable *cancellable, GError **error);
char *mv_link_fetch_snapshot(MvLink *self, const MvSnapshot *snapshot, GCancellable *cancellable,
                             GError **error);

/* Asks the collector for exact totals and the end of the stream. */
void mv_link_finish(MvLink *self);
void mv_link_cancel(MvLink *self);

/* The [USER@]HOST[:PORT] of an ssh:// address, or NULL. */
const char *mv_link_ssh_destination(const MvLink *self);

/* If connecting failed with `error` because the device has no memtraced, and memview could put one
 * there, returns its [USER@]HOST[:PORT]. */
const char *mv_link_needs_deploying(const MvLink *self, const GError *error);
