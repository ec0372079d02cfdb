#include "viewer/link/transfers.h"

#include "viewer/base/files.h"

#include <errno.h>
#include <glib/gi18n.h>

enum {
    MAX_ASKED = MT_MAX_OPEN_PIECES - 1, /* One is left for receipts. */
    QUICK_US = 300 * 1000,
    CANCEL_POLL_US = 100 * 1000,
};

typedef struct {
    const MvRemoteFile *file;
    int fd;
    guint64 bytes; /* 0 until the first piece has come. */
    guint64 received;
    guint64 next_offset;
    guint64 step_bytes;
    gboolean is_over;
    GError *error;
} Transfer;

typedef struct {
    guint64 id;
    Transfer *transfer; /* NULL if the piece is of no use any more. */
    gint64 sent_us;
} Asked;

struct MvTransfers {
    GMutex lock;
    GCond changed;
    GCancellable *wakeup;
    GSList *active; /* The latest goes first: that is the one which the user waits for. */
    Asked asked[MAX_ASKED];
    guint asked_count;
    guint window; /* On a slow link, each piece that is asked for delays the stream by seconds. */
    guint64 last_id;
    gboolean is_closed;
};

MvTransfers *mv_transfers_new(GCancellable *wakeup)
{
    MvTransfers *self = g_new0(MvTransfers, 1);
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    self->wakeup = wakeup;
    self->window = 1;
    return self;
}

void mv_transfers_free(MvTransfers *self)
{
    g_mutex_clear(&self->lock);
    g_cond_clear(&self->changed);
    g_free(self);
}

static void disown_pieces(MvTransfers *self, Transfer *transfer)
{
    for (guint i = 0; i < self->asked_count; i++) {
        if (self->asked[i].transfer == transfer)
            self->asked[i].transfer = NULL;
    }
    transfer->next_offset = transfer->received;
}

static void end(MvTransfers *self, Transfer *transfer, GIOErrorEnum code, const char *cause)
{
    if (cause)
        transfer->error = g_error_new_literal(G_IO_ERROR, code, cause);
    transfer->is_over = TRUE;
    self->active = g_slist_remove(self->active, transfer);
    disown_pieces(self, transfer);
    g_cond_broadcast(&self->changed);
}

gboolean mv_transfers_fetch(MvTransfers *self, const MvRemoteFile *file, int fd,
                            GCancellable *cancellable, GError **error)
{
    Transfer transfer = { .file = file, .fd = fd, .step_bytes = MT_MAX_PIECE_BYTES };
    g_mutex_lock(&self->lock);
    self->active = g_slist_prepend(self->active, &transfer);
    g_mutex_unlock(&self->lock);
    g_cancellable_cancel(self->wakeup);

    g_mutex_lock(&self->lock);
    while (!transfer.is_over) {
        if (g_cancellable_is_cancelled(cancellable))
            end(self, &transfer, G_IO_ERROR_CANCELLED, _("it was cancelled"));
        else if (self->is_closed)
            end(self, &transfer, G_IO_ERROR_CLOSED, _("the connection ended first"));
        else
            g_cond_wait_until(&self->changed, &self->lock, g_get_monotonic_time() + CANCEL_POLL_US);
    }
    g_mutex_unlock(&self->lock);
    if (transfer.error)
        g_propagate_error(error, transfer.error);
    return !transfer.error;
}

char *mv_transfers_describe(MvTransfers *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    (void)locker;
    const Transfer *transfer = self->active ? self->active->data : NULL;
    if (!transfer || !transfer->file->label)
        return NULL;
    if (!transfer->bytes)
        return g_strdup_printf(_("Fetching %s"), transfer->file->label);
    g_autofree char *size = g_format_size_full(transfer->bytes, G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf(_("Fetching %s (%u%% of %s)"), transfer->file->label,
                           (guint)(100 * transfer->received / transfer->bytes), size);
}

gboolean mv_transfers_is_busy(MvTransfers *self)
{
    g_mutex_lock(&self->lock);
    gboolean is_busy = self->active != NULL;
    g_mutex_unlock(&self->lock);
    return is_busy;
}

void mv_transfers_send(MvTransfers *self, MvConnection *connection)
{
    g_mutex_lock(&self->lock);
    Transfer *transfer = self->active ? self->active->data : NULL;
    while (transfer && self->asked_count < self->window &&
           transfer->next_offset < MAX(transfer->bytes, 1)) {
        self->asked[self->asked_count++] =
            (Asked){ ++self->last_id, transfer, g_get_monotonic_time() };
        mv_connection_ask_for_piece(connection, self->last_id, transfer->file,
                                    transfer->next_offset);
        transfer->next_offset += transfer->step_bytes;
    }
    g_mutex_unlock(&self->lock);
}

static void apply_piece(MvTransfers *self, Transfer *transfer, MtCursor piece)
{
    guint64 bytes = mt_cursor_varint(&piece), offset = mt_cursor_varint(&piece);
    MtCursor refusal = mt_cursor_take(&piece, mt_cursor_varint(&piece));
    gsize count = mt_cursor_left(&piece);
    if (mt_cursor_left(&refusal)) {
        g_autofree char *cause = g_utf8_make_valid(
            (const char *)refusal.next, (gssize)MIN(mt_cursor_left(&refusal), MT_MAX_STRING_BYTES));
        end(self, transfer, G_IO_ERROR_NOT_FOUND, cause);
    } else if (bytes > MV_MAX_TRANSFER_BYTES) {
        end(self, transfer, G_IO_ERROR_MESSAGE_TOO_LARGE, _("it is larger than 256 MiB"));
    } else if (!count || offset != transfer->received || offset > bytes || count > bytes - offset) {
        end(self, transfer, G_IO_ERROR_INVALID_DATA, _("the device sent a malformed piece"));
    } else if (transfer->bytes && transfer->bytes != bytes) {
        end(self, transfer, G_IO_ERROR_INVALID_DATA, _("it changed on the way"));
    } else if (!mv_write_all(transfer->fd, piece.next, count)) {
        end(self, transfer, g_io_error_from_errno(errno), g_strerror(errno));
    } else {
        transfer->bytes = bytes;
        transfer->received += count;
        if (count != transfer->step_bytes)
            disown_pieces(self, transfer);
        transfer->step_bytes = count;
        if (transfer->received == bytes)
            end(self, transfer, 0, NULL);
    }
}

void mv_transfers_take_piece(MvTransfers *self, guint64 id, MtCursor piece)
{
    g_mutex_lock(&self->lock);
    Asked asked = self->asked[0];
    if (self->asked_count && asked.id == id) {
        memmove(self->asked, self->asked + 1, --self->asked_count * sizeof asked);
        gboolean is_quick = g_get_monotonic_time() - asked.sent_us < QUICK_US;
        self->window = is_quick ? MIN(self->window + 1, MAX_ASKED) : MAX(self->window - 1, 1);
        if (asked.transfer)
            apply_piece(self, asked.transfer, piece);
    }
    g_mutex_unlock(&self->lock);
}

void mv_transfers_restart(MvTransfers *self)
{
    g_mutex_lock(&self->lock);
    self->asked_count = 0;
    for (const GSList *item = self->active; item; item = item->next)
        disown_pieces(self, item->data);
    g_mutex_unlock(&self->lock);
}

void mv_transfers_close(MvTransfers *self)
{
    g_mutex_lock(&self->lock);
    self->is_closed = TRUE;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
}
