/* One connection to a collector, read as whole, checked chunks. Calls block. */
#pragma once

#include "common/chunk.h"
#include "viewer/link/address.h"
#include "viewer/link/channel.h"

#define MV_LINK_ERROR (mv_link_error_quark())
GQuark mv_link_error_quark(void);

typedef enum {
    MV_LINK_ERROR_KEY,      /* The key is wrong or missing. */
    MV_LINK_ERROR_LOST,     /* Closed, silent or garbled. */
    MV_LINK_ERROR_REPLACED, /* Another collector has taken the address. */
    MV_LINK_ERROR_ABSENT,   /* The command did not find its program. */
    MV_LINK_ERROR_REFUSED,  /* The collector will not do what was asked, and has said why. */
} MvLinkError;

enum { MV_MAX_RECORD_BYTES = MT_MAX_REQUEST_BYTES - MT_MAX_CHUNK_HEADER_BYTES };

typedef struct MvConnection MvConnection;

/* Takes `channel`, makes the handshake, says hello, and waits for the opening of a segment. A NULL
 * `key` is for a channel that is private already: there is then no handshake, and nothing is
 * encrypted. */
MvConnection *mv_connection_open(MvChannel *channel, const MvAddress *address, const char *key,
                                 GCancellable *cancellable, GError **error);
void mv_connection_free(MvConnection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvConnection, mv_connection_free)

guint64 mv_connection_collector(const MvConnection *self);
guint64 mv_connection_abilities(const MvConnection *self);

/* `bytes` is the chunk as it was sent, valid until the next call. Fails with G_IO_ERROR_CANCELLED
 * at `deadline_us` too, and can be called again after that error. */
gboolean mv_connection_read(MvConnection *self, MtChunk *chunk, MtCursor *bytes, gint64 deadline_us,
                            GCancellable *cancellable, GError **error);

/* The plain payload, valid until the next call. It is empty if the chunk is damaged. */
MtCursor mv_connection_unpack(MvConnection *self, const MtChunk *chunk);

/* Sends one record of up to MV_MAX_RECORD_BYTES. A failure shows in the next read. */
void mv_connection_send(MvConnection *self, const void *record, gsize bytes);

enum { MV_MAX_REMOTE_PATH_BYTES = 900 };

/* A file on the device. Set one of `module`, `snapshot`, `path` and `result`. With none of them the
 * collector refuses the request, which proves that it has read all earlier requests. */
typedef struct {
    guint64 module;
    const char *snapshot;
    const char *path;  /* Of a module of a snapshot, or of an inspection. */
    guint64 pid;       /* Beside a path: the process that was inspected. */
    guint result;      /* The ticket of a request for a list of processes, or an inspection. */
    const char *label; /* For progress. NULL if that is not worth showing. */
} MvRemoteFile;

void mv_connection_ask_for_piece(MvConnection *self, guint64 id, const MvRemoteFile *file,
                                 guint64 offset);
