/* What the files of a link share. */
#pragma once

#include "viewer/link/fetcher.h"
#include "viewer/link/link.h"

struct MvLink {
    MvAddress *address;
    char *key; /* NULL: the local socket is used. */
    MvConnection *connection;
    guint64 collector;
    guint64 abilities;
    GCancellable *finishing; /* Set by cancelling too, and once the recording has ended. */
    GCancellable *cancelled;
    GCancellable *wakeup; /* Set by anything that the reading thread must look at. */
    MvRequests *requests;
    MvDeviceFiles *device_files;
    MvTransfers *transfers;
    MvFetcher *fetcher; /* May be NULL. */
    gboolean scans_at_finish;
    guint64 scanned_at_finish;
    gboolean leaves_no_trace;
    gint64 last_piece_us;
};

/* Replaces the connection. */
gboolean mv_link_dial(MvLink *self, guint timeout_seconds, GError **error);

/* Copies a capture from the device to `fd`, checks it, and has its modules fetched later.
 * `inspected_pid` is 0 for a snapshot. */
gboolean mv_link_fetch_capture(MvLink *self, const MvRemoteFile *remote, int fd,
                               guint64 inspected_pid, GCancellable *cancellable, GError **error);
