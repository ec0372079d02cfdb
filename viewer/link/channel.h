/* Bytes to and from a collector, through a socket or a command's standard input and output. */
#pragma once

#include <gio/gio.h>

typedef struct MvChannel MvChannel;

/* Takes `socket`. */
MvChannel *mv_channel_new(GSocketConnection *socket);
MvChannel *mv_channel_spawn(GStrv command, GError **error);

/* Ends the command, too. */
void mv_channel_free(MvChannel *self);

/* Never blocks. A failure shows in the next read. */
void mv_channel_send(MvChannel *self, const void *data, gsize bytes);

/* Blocks until all is sent. Returns FALSE if the other end has gone, or if it is cancelled. */
gboolean mv_channel_send_all(MvChannel *self, const void *data, gsize bytes,
                             GCancellable *cancellable);

/* Returns the count, 0 if the other end has gone, or -1 at `deadline_us` or if it is cancelled. */
gssize mv_channel_receive(MvChannel *self, void *buffer, gsize bytes, gint64 deadline_us,
                          GCancellable *cancellable);

/* Keeps text that arrived in place of a stream. It is shown if nothing else explains a failure. */
void mv_channel_note_text(MvChannel *self, const void *text, gsize bytes);

/* Call it after the other end has gone. Returns the command's last message, or else its exit status
 * if that is not 0. */
char *mv_channel_dup_complaint(MvChannel *self);

/* Call it after that. Whether the command ended as a shell does that lacks a program. */
gboolean mv_channel_lacks_program(const MvChannel *self);
