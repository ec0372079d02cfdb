#include "viewer/capture/link.h"

#include "viewer/capture/files.h"
#include "viewer/capture/keys.h"

#include <glib/gi18n.h>

enum { CONNECT_SECONDS = 10, RECONNECT_SECONDS = 4, FIRST_PAUSE_MS = 250, LONGEST_PAUSE_MS = 4000 };

struct MvLink {
    MvAddress *address;
    char *key; /* NULL: the local socket is used. */
    MvConnection *connection;
    guint64 collector;
    GCancellable *finishing; /* Set by cancelling, too. */
    GCancellable *cancelled;
    GCancellable *wakeup; /* Set by anything that the reading thread must look at. */
    GAsyncQueue *requests;
    gboolean scans_at_finish;
};

MvLink *mv_link_new(const char *address, GError **error)
{
    MvAddress *parsed = mv_address_parse(address, error);
    if (!parsed)
        return NULL;
    MvLink *self = g_new0(MvLink, 1);
    self->address = parsed;
    self->finishing = g_cancellable_new();
    self->cancelled = g_cancellable_new();
    self->wakeup = g_cancellable_new();
    self->requests = g_async_queue_new_full(g_free);
    return self;
}

void mv_link_free(MvLink *self)
{
    mv_address_free(self->address);
    g_free(self->key);
    g_clear_pointer(&self->connection, mv_connection_free);
    g_object_unref(self->finishing);
    g_object_unref(self->cancelled);
    g_object_unref(self->wakeup);
    g_async_queue_unref(self->requests);
    g_free(self);
}

const MvAddress *mv_link_address(const MvLink *self)
{
    return self->address;
}

static void add_request(MvLink *self, MtRecordType type, guint64 process, const char *label)
{
    MvRequest *request = g_new(MvRequest, 1);
    *request = (MvRequest){ .type = type, .process = process };
    g_strlcpy(request->label, label, sizeof request->label);
    g_async_queue_push(self->requests, request);
    g_cancellable_cancel(self->wakeup);
}

void mv_link_request_scan(MvLink *self, guint64 serial)
{
    add_request(self, MT_RECORD_ASK_SCAN, serial, "");
}

void mv_link_request_mark(MvLink *self, const char *label)
{
    add_request(self, MT_RECORD_ASK_MARK, 0, label);
}

void mv_link_scan_at_finish(MvLink *self)
{
    self->scans_at_finish = TRUE;
}

void mv_link_finish(MvLink *self)
{
    g_cancellable_cancel(self->finishing);
    g_cancellable_cancel(self->wakeup);
}

void mv_link_cancel(MvLink *self)
{
    g_cancellable_cancel(self->cancelled);
    mv_link_finish(self);
}

static gboolean dial(MvLink *self, guint timeout_seconds, GError **error)
{
    GSocketConnection *socket = self->key ? NULL : mv_address_connect_locally(self->address);
    if (!socket)
        socket = mv_address_connect(self->address, timeout_seconds, self->cancelled, error);
    if (socket) {
        self->connection = mv_connection_open(socket, self->address, self->key ? self->key : "",
                                              self->cancelled, error);
    }
    return self->connection != NULL;
}

gboolean mv_link_connect(MvLink *self, const char *key, GError **error)
{
    if (key && strlen(key) > MT_MAX_KEY_BYTES) {
        g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_KEY,
                    _("The key is wrong: none is longer than 128 bytes"));
        return FALSE;
    }
    g_free(self->key);
    self->key = g_strdup(key);
    GSocketConnection *local = key ? NULL : mv_address_connect_locally(self->address);
    if (local)
        self->connection = mv_connection_open(local, self->address, "", self->cancelled, NULL);
    if (!self->connection) {
        if (!key)
            self->key = mv_keys_look_up(self->address);
        if (!dial(self, CONNECT_SECONDS, error))
            return FALSE;
    }
    self->collector = mv_connection_collector(self->connection);
    if (key && *key && !g_str_equal(key, "none"))
        mv_keys_remember(self->address, key);
    return TRUE;
}

typedef enum { COPY_ENDED, COPY_LINK_LOST, COPY_WRITE_FAILED } CopyOutcome;

/* Returns TRUE if the last was to finish. */
static gboolean send_requests(MvLink *self)
{
    g_cancellable_reset(self->wakeup);
    gboolean finishes = g_cancellable_is_cancelled(self->finishing);
    for (MvRequest *request; (request = g_async_queue_try_pop(self->requests)); g_free(request))
        mv_connection_request(self->connection, request);
    if (finishes && self->scans_at_finish && !g_cancellable_is_cancelled(self->cancelled))
        mv_connection_request(self->connection, &(MvRequest){ .type = MT_RECORD_ASK_SCAN });
    if (finishes)
        mv_connection_request(self->connection, &(MvRequest){ .type = MT_RECORD_FINISH });
    return finishes;
}

static CopyOutcome copy_chunks(MvLink *self, int fd, const char *path, GError **error)
{
    for (GCancellable *interrupt = self->wakeup;;) {
        if (interrupt == self->wakeup && send_requests(self))
            interrupt = self->cancelled;
        MtChunk chunk;
        MtCursor bytes;
        if (!mv_connection_read(self->connection, &chunk, &bytes, interrupt, error)) {
            if (interrupt == self->cancelled || !g_cancellable_is_cancelled(interrupt))
                return COPY_LINK_LOST;
            g_clear_error(error);
        } else if (!mv_write_all(fd, bytes.next, mt_cursor_left(&bytes))) {
            mv_set_file_error(error, _("Could not write “%s”: %s"), path);
            return COPY_WRITE_FAILED;
        } else if (chunk.kind == MT_CHUNK_END) {
            return COPY_ENDED;
        }
    }
}

static void pause_unless_finishing(MvLink *self, int milliseconds)
{
    GPollFD wakeup;
    if (g_cancellable_make_pollfd(self->finishing, &wakeup)) {
        g_poll(&wakeup, 1, milliseconds);
        g_cancellable_release_fd(self->finishing);
    }
}

/* Once it is asked to finish, it makes one last try: the totals may still be had. */
static gboolean reconnect(MvLink *self, GError **error)
{
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        pause_unless_finishing(self, pause_ms);
        if (dial(self, RECONNECT_SECONDS, NULL))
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

gboolean mv_link_record(MvLink *self, int fd, const char *path, MvLinkObserver observer,
                        gpointer data, GError **error)
{
    guint8 header[MT_STREAM_HEADER_BYTES];
    MtWriter writer = mt_writer(header, sizeof header);
    mt_stream_write_header(&writer);
    if (!mv_write_all(fd, header, writer.size))
        return mv_set_file_error(error, _("Could not write “%s”: %s"), path);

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
