/* A link's own thread: it copies the stream, and sends what the others have asked for. */
#include "common/perf-format.h"
#include "common/process-requests.h"
#include "viewer/base/files.h"
#include "viewer/link/link-private.h"

#include <glib/gi18n.h>

enum {
    RECONNECT_SECONDS = 4,
    FIRST_PAUSE_MS = 250,
    LONGEST_PAUSE_MS = 4000,
    FETCH_GRACE_US = G_USEC_PER_SEC, /* How much longer a recording may get to save a connection. */
    FETCH_STALL_US = 60 * G_USEC_PER_SEC,
};

typedef enum { COPY_ENDED, COPY_LINK_LOST, COPY_WRITE_FAILED } CopyOutcome;

static gboolean is_fetching(MvLink *self)
{
    return self->fetcher && mv_fetcher_is_busy(self->fetcher) &&
           !g_cancellable_is_cancelled(self->cancelled);
}

static void fetch_module(MvLink *self, guint64 id)
{
    MvModuleInfo *module =
        self->fetcher ? mv_device_files_claim_module(self->device_files, id) : NULL;
    if (module)
        mv_fetcher_add(self->fetcher, module, id, 0);
}

static void note_nodes(MvLink *self, MtCursor input)
{
    for (mt_cursor_varint(&input); mt_cursor_left(&input); mt_cursor_varint(&input)) {
        mt_cursor_varint(&input);
        fetch_module(self, mt_cursor_varint(&input) >> MT_HOW_BITS);
    }
}

/* Blocks from before attaching have no stacks, and are named after variables and vtables. */
static void note_holders(MvLink *self, MtCursor input)
{
    enum { MODULE_IN_STEP = 9, MODULE_IN_EXAMPLE = 2 }; /* Counted from a row's first number. */
    mt_cursor_varint(&input);
    mt_cursor_varint(&input);
    while (mt_cursor_left(&input) && !input.failed) {
        guint64 type = mt_cursor_varint(&input), module = 0;
        MtCursor row = mt_cursor_take(&input, mt_cursor_varint(&input));
        guint count = type == MT_ROW_STEP      ? MODULE_IN_STEP
                      : type == MT_ROW_EXAMPLE ? MODULE_IN_EXAMPLE
                                               : 0;
        while (count--)
            module = mt_cursor_varint(&row);
        fetch_module(self, module);
    }
}

/* Returns FALSE if there were only answers. */
static gboolean note_records(MvLink *self, MtCursor input)
{
    gboolean is_for_capture = !mt_cursor_left(&input);
    for (MtRecord record; mt_cursor_left(&input);) {
        if (mt_record_read(&input, &record) < 0)
            return TRUE;
        gboolean is_answer =
            record.type == MT_RECORD_PERF_ANSWER || record.type == MT_RECORD_PROCESS_ANSWER;
        if (is_answer)
            mv_requests_note_answer(self->requests, &record);
        else
            mv_device_files_note_record(self->device_files, &record);
        is_for_capture |= !is_answer;
    }
    return is_for_capture;
}

static void note_piece(MvLink *self, MtCursor input)
{
    guint64 id = mt_cursor_varint(&input);
    self->last_piece_us = g_get_monotonic_time();
    if (id == MV_RECEIPT_PIECE)
        mv_requests_note_receipt(self->requests);
    else
        mv_transfers_take_piece(self->transfers, id, input);
}

/* Returns whether the chunk is a part of the capture. */
static gboolean note_chunk(MvLink *self, const MtChunk *chunk, gboolean is_recorded)
{
    if (chunk->kind == MT_CHUNK_RECORDS)
        return note_records(self, mv_connection_unpack(self->connection, chunk));
    if (chunk->kind == MT_CHUNK_PIECE)
        note_piece(self, mv_connection_unpack(self->connection, chunk));
    else if (chunk->kind == MT_CHUNK_OFFERS)
        mv_requests_note_offers(self->requests, mv_connection_unpack(self->connection, chunk));
    else if (chunk->kind == MT_CHUNK_NODES && is_recorded)
        note_nodes(self, mv_connection_unpack(self->connection, chunk));
    else if (chunk->kind == MT_CHUNK_HOLDERS && is_recorded)
        note_holders(self, mv_connection_unpack(self->connection, chunk));
    return chunk->kind != MT_CHUNK_PIECE && chunk->kind != MT_CHUNK_OFFERS;
}

/* Returns TRUE once it has sent the request to finish. That request waits for modules until
 * `*finish_us`. */
static gboolean send_requests(MvLink *self, gboolean is_recorded, gint64 *finish_us)
{
    g_cancellable_reset(self->wakeup);
    gboolean finishes = g_cancellable_is_cancelled(self->finishing);
    if (finishes && is_fetching(self)) {
        gint64 now_us = g_get_monotonic_time();
        if (is_recorded)
            *finish_us = MIN(*finish_us, now_us + FETCH_GRACE_US);
        else
            *finish_us = self->last_piece_us + FETCH_STALL_US;
        finishes = now_us >= *finish_us;
    }
    if (finishes && self->scans_at_finish && !g_cancellable_is_cancelled(self->cancelled))
        mv_link_request_scan(self, self->scanned_at_finish);
    mv_requests_send(self->requests, self->connection);
    if (finishes)
        mv_connection_send(self->connection, (const guint8[]){ MT_RECORD_FINISH, 0 }, 2);
    else
        mv_transfers_send(self->transfers, self->connection);
    return finishes;
}

static CopyOutcome copy_chunks(MvLink *self, int fd, const char *path, GError **error)
{
    gint64 finish_us = G_MAXINT64;
    self->last_piece_us = g_get_monotonic_time();
    for (GCancellable *interrupt = self->wakeup;;) {
        if (interrupt == self->wakeup && send_requests(self, fd >= 0, &finish_us)) {
            /* With nothing to save there is no need for totals, which take long on a slow link. */
            if (fd < 0)
                return COPY_ENDED;
            interrupt = self->cancelled;
            finish_us = G_MAXINT64;
        }
        MtChunk chunk;
        MtCursor bytes;
        if (!mv_connection_read(self->connection, &chunk, &bytes, finish_us, interrupt, error)) {
            if (interrupt == self->cancelled ||
                !g_error_matches(*error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
                return COPY_LINK_LOST;
            g_clear_error(error);
        } else if (note_chunk(self, &chunk, fd >= 0) && fd >= 0 &&
                   !mv_write_all(fd, bytes.next, mt_cursor_left(&bytes))) {
            mv_set_file_error(error, _("Could not write “%s”: %s"), path);
            return COPY_WRITE_FAILED;
        } else if (chunk.kind == MT_CHUNK_END) {
            return COPY_ENDED;
        }
    }
}

static void pause_unless(GCancellable *interrupt, int milliseconds)
{
    GPollFD wakeup;
    if (g_cancellable_make_pollfd(interrupt, &wakeup)) {
        g_poll(&wakeup, 1, milliseconds);
        g_cancellable_release_fd(interrupt);
    }
}

/* Once it is asked to finish, it makes one last try: the totals may still be had. */
static gboolean reconnect(MvLink *self, GError **error)
{
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        pause_unless(self->finishing, pause_ms);
        if (mv_link_dial(self, RECONNECT_SECONDS, NULL))
            break;
        if (g_cancellable_is_cancelled(self->finishing))
            return FALSE;
    }
    if (mv_connection_collector(self->connection) == self->collector)
        return TRUE;
    g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_REPLACED,
                _("The collector at %s has been restarted, so this recording ends where the link "
                  "was lost"),
                self->address->name);
    return FALSE;
}

static gboolean record(MvLink *self, int fd, const char *path, MvLinkObserver observer,
                       gpointer data, GError **error)
{
    for (gboolean was_finishing = FALSE;;) {
        g_autoptr(GError) failure = NULL;
        CopyOutcome outcome = copy_chunks(self, fd, path, &failure);
        g_clear_pointer(&self->connection, mv_connection_free);
        if (outcome == COPY_ENDED)
            return TRUE;
        if (outcome == COPY_LINK_LOST && !was_finishing &&
            !g_cancellable_is_cancelled(self->cancelled)) {
            g_autofree char *problem =
                g_strdup_printf(_("The link to %s is lost (%s); trying again"), self->address->name,
                                failure->message);
            observer(problem, data);
            g_clear_error(&failure);
            was_finishing = g_cancellable_is_cancelled(self->finishing);
            if (reconnect(self, &failure)) {
                observer(NULL, data);
                continue;
            }
        }
        if (outcome == COPY_WRITE_FAILED ||
            g_error_matches(failure, MV_LINK_ERROR, MV_LINK_ERROR_REPLACED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
        } else {
            g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST,
                        _("The recording is incomplete: %s did not send its end"),
                        self->address->name);
        }
        return FALSE;
    }
}

/* A collector closes the connection when it finishes, so the modules that are left need another. */
static void fetch_the_rest(MvLink *self)
{
    g_cancellable_reset(self->wakeup);
    while (is_fetching(self) && !mv_transfers_is_busy(self->transfers)) {
        pause_unless(self->wakeup, LONGEST_PAUSE_MS);
        g_cancellable_reset(self->wakeup);
    }
    mv_requests_drop(self->requests);
    self->scans_at_finish = FALSE;
    mv_link_finish(self);
    g_autoptr(GError) ignored = NULL;
    if (is_fetching(self) && reconnect(self, &ignored))
        copy_chunks(self, -1, NULL, &ignored);
}

gboolean mv_link_record(MvLink *self, int fd, const char *path, MvLinkObserver observer,
                        gpointer data, GError **error)
{
    guint8 header[MT_STREAM_HEADER_BYTES];
    MtWriter writer = mt_writer(header, sizeof header);
    mt_stream_write_header(&writer);
    gboolean is_done = fd < 0 || mv_write_all(fd, header, writer.size) ||
                       mv_set_file_error(error, _("Could not write “%s”: %s"), path);
    is_done = is_done && record(self, fd, path, observer, data, error);
    if (is_done && fd >= 0)
        fetch_the_rest(self);
    g_clear_pointer(&self->connection, mv_connection_free);
    g_cancellable_cancel(self->finishing);
    mv_transfers_close(self->transfers);
    return is_done;
}
