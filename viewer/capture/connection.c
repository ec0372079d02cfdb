#include "viewer/capture/connection.h"

#include "common/record.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <zstd.h>

/* A collector speaks every two seconds, unless it is busy with a scan. */
enum {
    SILENCE_SECONDS = 10,
    SCAN_SECONDS = 120,
    BUFFER_BYTES = MT_MAX_CHUNK_BYTES + MT_MAX_CHUNK_HEADER_BYTES
};

struct MvConnection {
    GSocketConnection *stream;
    GSocket *socket;
    guint64 collector;
    gint64 patient_until_us;
    guint8 *buffer;
    MtCursor unread;
};

G_DEFINE_QUARK(mv_link_error, mv_link_error)

static void send_request(MvConnection *self, const MvRequest *request, const char *key)
{
    MtRecordType type = request->type;
    guint8 payload[MT_MAX_REQUEST_BYTES / 2], message[MT_MAX_REQUEST_BYTES];
    MtWriter record = mt_writer(payload, sizeof payload);
    MtWriter out = mt_writer(message, sizeof message);
    mt_record_begin(&record, type);
    if (type == MT_RECORD_HELLO) {
        mt_stream_write_header(&out);
        mt_record_string(&record, MT_HELLO_KEY, key);
    } else if (type == MT_RECORD_ASK_MARK) {
        mt_record_string(&record, MT_ASK_MARK_LABEL, request->label);
    } else if (request->process) {
        mt_record_number(&record, MT_ASK_SCAN_PROCESS, request->process);
    }
    mt_record_end(&record);
    mt_chunk_write(
        &out, &(MtChunk){ MT_CHUNK_RECORDS, MT_CODEC_NONE, record.size, payload, record.size });
    g_output_stream_write_all(g_io_stream_get_output_stream(G_IO_STREAM(self->stream)), message,
                              out.size, NULL, NULL, NULL);
}

void mv_connection_request(MvConnection *self, const MvRequest *request)
{
    if (request->type == MT_RECORD_ASK_SCAN)
        self->patient_until_us = g_get_monotonic_time() + (gint64)SCAN_SECONDS * G_USEC_PER_SEC;
    send_request(self, request, NULL);
}

static gboolean receive(MvConnection *self, GCancellable *cancellable, GError **error)
{
    gsize kept = mt_cursor_left(&self->unread);
    if (self->unread.next != self->buffer)
        memmove(self->buffer, self->unread.next, kept);
    g_autoptr(GError) failure = NULL;
    gssize count = g_socket_receive(self->socket, (char *)self->buffer + kept, BUFFER_BYTES - kept,
                                    cancellable, &failure);
    self->unread = mt_cursor(self->buffer, kept + MAX(count, 0));
    if (count > 0 || g_cancellable_set_error_if_cancelled(cancellable, error))
        return count > 0;
    gboolean is_silent = g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
    if (is_silent && g_get_monotonic_time() < self->patient_until_us)
        return TRUE;
    if (is_silent)
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                    _("it has been silent for 10 seconds"));
    else
        g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST, _("it closed the connection"));
    return FALSE;
}

gboolean mv_connection_read(MvConnection *self, MtChunk *chunk, MtCursor *bytes,
                            GCancellable *cancellable, GError **error)
{
    for (;;) {
        const guint8 *start = self->unread.next;
        int status = mt_chunk_read(&self->unread, MT_MAX_CHUNK_BYTES, chunk);
        if (status == 0) {
            *bytes = mt_cursor(start, self->unread.next - start);
            return TRUE;
        }
        if (status != -EAGAIN) {
            g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST, _("it sent a damaged chunk"));
            return FALSE;
        }
        if (!receive(self, cancellable, error))
            return FALSE;
    }
}

static gboolean read_collector_id(MvConnection *self, const MtChunk *chunk)
{
    MtCursor input = mt_cursor(chunk->payload, chunk->payload_bytes);
    g_autofree guint8 *plain = NULL;
    if (chunk->codec == MT_CODEC_ZSTD) {
        plain = g_malloc(chunk->plain_bytes + 1);
        if (ZSTD_decompress(plain, chunk->plain_bytes, chunk->payload, chunk->payload_bytes) !=
            chunk->plain_bytes)
            return FALSE;
        input = mt_cursor(plain, chunk->plain_bytes);
    }
    MtRecord record;
    if (chunk->kind != MT_CHUNK_RECORDS || mt_record_read(&input, &record) < 0)
        return FALSE;
    self->collector = record.number[MT_SEGMENT_COLLECTOR];
    return record.type == MT_RECORD_SEGMENT;
}

static gboolean read_opening(MvConnection *self, GCancellable *cancellable, GError **error)
{
    int status;
    while ((status = mt_stream_read_header(&self->unread)) == -EAGAIN) {
        if (!receive(self, cancellable, error))
            return FALSE;
    }
    if (status == 0) {
        MtChunk chunk;
        MtCursor bytes;
        if (!mv_connection_read(self, &chunk, &bytes, cancellable, error))
            return FALSE;
        self->unread.next = bytes.next;
        if (read_collector_id(self, &chunk))
            return TRUE;
    }
    g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                        status == -EPROTONOSUPPORT ? _("its collector needs a newer memview")
                                                   : _("what listens there is not memtraced"));
    return FALSE;
}

MvConnection *mv_connection_open(GSocketConnection *socket, const MvAddress *address,
                                 const char *key, GCancellable *cancellable, GError **error)
{
    g_autoptr(MvConnection) self = g_new0(MvConnection, 1);
    self->stream = socket;
    self->socket = g_socket_connection_get_socket(socket);
    self->buffer = g_malloc(BUFFER_BYTES);
    self->unread = mt_cursor(self->buffer, 0);
    g_socket_set_timeout(self->socket, SILENCE_SECONDS);
    send_request(self, &(MvRequest){ .type = MT_RECORD_HELLO }, key);

    g_autoptr(GError) failure = NULL;
    if (receive(self, cancellable, &failure)) {
        if (read_opening(self, cancellable, &failure))
            return g_steal_pointer(&self);
    } else if (g_error_matches(failure, MV_LINK_ERROR, MV_LINK_ERROR_LOST)) {
        g_set_error(error, MV_LINK_ERROR, MV_LINK_ERROR_KEY,
                    *key ? _("%s closed the connection: the key is wrong, or the port is forwarded "
                             "to where no collector listens")
                         : _("%s closed the connection: it needs a key, or the port is forwarded "
                             "to where no collector listens"),
                    address->name);
        return NULL;
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&failure), _("Could not connect to %s: "),
                               address->name);
    return NULL;
}

void mv_connection_free(MvConnection *self)
{
    g_object_unref(self->stream);
    g_free(self->buffer);
    g_free(self);
}

guint64 mv_connection_collector(const MvConnection *self)
{
    return self->collector;
}
