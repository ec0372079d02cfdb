/* Where a collector is, and how to open a socket to it. */
#pragma once

#include <gio/gio.h>

typedef struct {
    char *host;
    guint16 port;
    char *name; /* "HOST:PORT" or "[V6]:PORT": for messages, and for remembering its key. */
} MvAddress;

/* Accepts HOST, HOST:PORT, V6, [V6] and [V6]:PORT. */
MvAddress *mv_address_parse(const char *text, GError **error);
void mv_address_free(MvAddress *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvAddress, mv_address_free)

GSocketConnection *mv_address_connect(const MvAddress *self, guint timeout_seconds,
                                      GCancellable *cancellable, GError **error);

/* Returns NULL unless the host is this machine and the collector there is this user's. */
GSocketConnection *mv_address_connect_locally(const MvAddress *self);
