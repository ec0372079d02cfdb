/* One connection to a collector, read as whole, checked chunks. Calls block. */
#pragma once

#include "common/chunk.h"
#include "viewer/capture/address.h"

#define MV_LINK_ERROR (mv_link_error_quark())
GQuark mv_link_error_quark(void);

typedef enum {
    MV_LINK_ERROR_KEY,      /* Closed without a word: the key is wrong or missing, probably. */
    MV_LINK_ERROR_LOST,     /* Closed, silent or garbled. */
    MV_LINK_ERROR_REPLACED, /* Another collector has taken the address. */
} MvLinkError;

typedef struct MvConnection MvConnection;

/* Takes `socket`, says hello, and waits for the opening of a segment. */
MvConnection *mv_connection_open(GSocketConnection *socket, const MvAddress *address,
                                 const char *key, GCancellable *cancellable, GError **error);
void mv_connection_free(MvConnection *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvConnection, mv_connection_free)

guint64 mv_connection_collector(const MvConnection *self);

/* `bytes` is the chunk as it was sent, valid until the next call. Can be called again after it was
 * cancelled. */
gboolean mv_connection_read(MvConnection *self, MtChunk *chunk, MtCursor *bytes,
                            GCancellable *cancellable, GError **error);

typedef struct {
    MtRecordType type;
    guint64 process; /* For a scan. */
    char label[MT_MAX_LABEL_BYTES + 1];
} MvRequest;

/* A failure shows in the next read. */
void mv_connection_request(MvConnection *self, const MvRequest *request);
