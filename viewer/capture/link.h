/* Records a collector's stream to a file, and connects again whenever the link is lost.
 * Calls block, so run them on a thread; requests and stops may come from any thread. */
#pragma once

#include "viewer/capture/connection.h"

typedef struct MvLink MvLink;

/* `problem` says why the link is down, and is NULL once it is back. */
typedef void (*MvLinkObserver)(const char *problem, gpointer data);

MvLink *mv_link_new(const char *address, GError **error);
void mv_link_free(MvLink *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvLink, mv_link_free)

const MvAddress *mv_link_address(const MvLink *self);

/* With no `key`, tries this user's local socket, and then the remembered key or an empty one.
 * Remembers a key that works. Can be called again after MV_LINK_ERROR_KEY. */
gboolean mv_link_connect(MvLink *self, const char *key, GError **error);

/* Writes to `fd` until the collector ends the stream. Fails with MV_LINK_ERROR_LOST if the link
 * is down when it is asked to finish. `path` is for messages. */
gboolean mv_link_record(MvLink *self, int fd, const char *path, MvLinkObserver observer,
                        gpointer data, GError **error);

/* Each is sent as soon as the link is up. A label has at most MT_MAX_LABEL_BYTES. */
void mv_link_request_scan(MvLink *self, guint64 serial); /* 0: every process. */
void mv_link_request_mark(MvLink *self, const char *label);

/* Makes a scan a part of finishing. Call it before mv_link_record(). */
void mv_link_scan_at_finish(MvLink *self);

/* Asks the collector for exact totals and the end of the stream. */
void mv_link_finish(MvLink *self);
void mv_link_cancel(MvLink *self);
