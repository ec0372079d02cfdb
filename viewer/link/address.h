/* Where a collector is: at a host's port, or behind a command. */
#pragma once

#include <gio/gio.h>

/* An address that starts with this is a shell command. */
#define MV_COMMAND_PREFIX "|"

typedef struct {
    char *host; /* NULL if there is a command. */
    guint16 port;
    GStrv command;
    gboolean is_stdio; /* The command plainly runs `memtraced --stdio`, which needs no key. */
    char *name; /* For messages, and for remembering its key. It parses to the same address. */
} MvAddress;

/* Accepts HOST, HOST:PORT, V6, [V6], [V6]:PORT, ssh://[USER@]HOST[:PORT] and |COMMAND. */
MvAddress *mv_address_parse(const char *text, GError **error);
void mv_address_free(MvAddress *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvAddress, mv_address_free)

/* For an address with a host. */
GSocketConnection *mv_address_connect(const MvAddress *self, guint timeout_seconds,
                                      GCancellable *cancellable, GError **error);

/* Returns NULL unless the host is this machine and the collector there is this user's. */
GSocketConnection *mv_address_connect_locally(const MvAddress *self);
