/* Copies files from a device in pieces, between the chunks of its stream. The link's thread moves
 * them, while the thread that wants a file waits. A lost link only interrupts a transfer. */
#pragma once

#include "viewer/link/connection.h"

enum { MV_MAX_TRANSFER_BYTES = 256 << 20 };

typedef struct MvTransfers MvTransfers;

/* `wakeup` is cancelled whenever there is something to send. */
MvTransfers *mv_transfers_new(GCancellable *wakeup);
void mv_transfers_free(MvTransfers *self);

/* Blocks until the file is in `fd`. The error's message is a cause, such as "it is too large". */
gboolean mv_transfers_fetch(MvTransfers *self, const MvRemoteFile *file, int fd,
                            GCancellable *cancellable, GError **error);

/* Any thread may call these. The first returns NULL if nothing is under way. */
char *mv_transfers_describe(MvTransfers *self);
gboolean mv_transfers_is_busy(MvTransfers *self);

/* The rest is for the link's thread. */
void mv_transfers_send(MvTransfers *self, MvConnection *connection);
/* `piece` is what follows the id. */
void mv_transfers_take_piece(MvTransfers *self, guint64 id, MtCursor piece);
/* The connection is a new one. */
void mv_transfers_restart(MvTransfers *self);
/* Fails every transfer, now and later. */
void mv_transfers_close(MvTransfers *self);
