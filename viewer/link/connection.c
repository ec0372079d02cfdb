#include "viewer/link/connection.h"

#include "common/record.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <zstd.h>

/* A collector speaks every two seconds, unless it is busy with a scan. */
enum {
    SILENCE_SECONDS = 10,
    SCAN_SECONDS = 120,
    LOGIN_SECONDS = 120, /* Time to type a password. */
    MAX_BANNER_BYTES = 64 << 10,
    BUFFER_BYTES = MT_MAX_CHUNK_BYTES + MT_MAX_CHUNK_HEADER_BYTES
};

struct MvConnection {
    MvChannel *channel;
    guint64 collector;
    gint64 heard_us;
    gint64 patient_until_us;
    gboolean has_stream;
    guint8 *buffer;
    guint8 *plain;
    MtCursor unread;
};

G_DEFINE_QUARK(mv_link_error, mv_link_error)

static gint64 seconds_from_now(int seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

void mv_connection_send(MvConnection *self, const void *record, gsize bytes)
{
    guint8 message[MT_MAX_REQUEST_BYTES];
    MtWriter out = mt_writer(message, sizeof message);
    MtCursor input = mt_cursor(record, bytes);
    guint64 type = mt_cursor_varint(&input);
    if (type == MT_RECORD_HELLO)
        mt_stream_write_requests_header(&out);
    else if (type == MT_RECORD_ASK_SCAN)
        self->patient_until_us = seconds_from_now(SCAN_SECONDS);
    mt_chunk_write(&out, &(MtChunk){ MT_CHUNK_RECORDS, MT_CODEC_NONE, bytes, record, bytes });
    mv_channel_send(self->channel, message, out.size);
}

void mv_connection_ask_for_piece(MvConnection *self, guint64 id, const MvRemoteFile *file,
                                 guint64 offset)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_ASK_PIECE);
    mt_record_number(&record, MT_ASK_PIECE_ID, id);
    mt_record_number(&record, MT_ASK_PIECE_MODULE, file->module);
    if (file->snapshot)
        mt_record_string(&record, MT_ASK_PIECE_SNAPSHOT, file->snapshot);
    mt_record_number(&record, MT_ASK_PIECE_OFFSET, offset);
    if (file->path)
        mt_record_string(&record, MT_ASK_PIECE_PATH, file->path);
    mt_record_end(&record);
    mv_connection_send(self, bytes, record.size);
}

static void say_hello(MvConnection *self, const char *key)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_HELLO);
    mt_record_string(&record, MT_HELLO_KEY, key);
    mt_record_end(&record);
    mv_connection_send(self, bytes, record.size);
}

static gboolean fail(GError **error, GQuark domain, int code, const char *message)
{
    g_set_error_literal(error, domain, code, message);
    return FALSE;
}

static gboolean receive(MvConnection *self, gint64 deadline_us, GCancellable *cancellable,
                        GError **error)
{
    gsize kept = mt_cursor_left(&self->unread);
    if (self->unread.next != self->buffer)
        memmove(self->buffer, self->unread.next, kept);
    gint64 give_up_us =
        MAX(self->heard_us + SILENCE_SECONDS * G_TIME_SPAN_SECOND, self->patient_until_us);
    gssize count = mv_channel_receive(self->channel, self->buffer + kept, BUFFER_BYTES - kept,
                                      MIN(deadline_us, give_up_us), cancellable);
    self->unread = mt_cursor(self->buffer, kept + MAX(count, 0));
    if (count > 0) {
        self->heard_us = g_get_monotonic_time();
        return TRUE;
    }
    if (count < 0 && (g_cancellable_is_cancelled(cancellable) || deadline_us < give_up_us))
        return fail(error, G_IO_ERROR, G_IO_ERROR_CANCELLED, _("it was cancelled"));
    if (count < 0) {
        return fail(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT,
                    self->patient_until_us == give_up_us ? _("it has been silent for two minutes")
                                                         : _("it has been silent for 10 seconds"));
    }
    if (!self->has_stream)
        mv_channel_note_text(self->channel, self->buffer, kept);
    g_autofree char *complaint = mv_channel_dup_complaint(self->channel);
    if (complaint)
        return fail(error, G_IO_ERROR, G_IO_ERROR_FAILED, complaint);
    return fail(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST, _("it closed the connection"));
}

gboolean mv_connection_read(MvConnection *self, MtChunk *chunk, MtCursor *bytes, gint64 deadline_us,
                            GCancellable *cancellable, GError **error)
{
    for (;;) {
        const guint8 *start = self->unread.next;
        int status = mt_chunk_read(&self->unread, MT_MAX_CHUNK_BYTES, chunk);
        if (status == 0) {
            *bytes = mt_cursor(start, self->unread.next - start);
            return TRUE;
        }
        if (status != -EAGAIN)
            return fail(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST, _("it sent a damaged chunk"));
        if (!receive(self, deadline_us, cancellable, error))
            return FALSE;
    }
}

MtCursor mv_connection_unpack(MvConnection *self, const MtChunk *chunk)
{
    if (chunk->codec == MT_CODEC_NONE)
        return mt_cursor(chunk->payload, chunk->payload_bytes);
    gboolean is_sound = chunk->codec == MT_CODEC_ZSTD &&
                        ZSTD_decompress(self->plain, chunk->plain_bytes, chunk->payload,
                                        chunk->payload_bytes) == chunk->plain_bytes;
    return mt_cursor(self->plain, is_sound ? chunk->plain_bytes : 0);
}

static gboolean refuse_stream(GError **error, const char *why)
{
    return fail(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, why);
}

/* A terminal on the way changes line ends, or sends our own hello back. */
static gboolean refuse_terminal(GError **error)
{
    return refuse_stream(error, _("a terminal on the way alters the stream; make it raw, with no "
                                  "echo"));
}

static gboolean skip_banner(MvConnection *self, GCancellable *cancellable, GError **error)
{
    enum { LETTERS = MT_STREAM_MAGIC_BYTES - 1 };
    for (;;) {
        gsize left = mt_cursor_left(&self->unread);
        const guint8 *magic = memmem(self->buffer, left, MT_STREAM_MAGIC, LETTERS);
        if (magic && magic + LETTERS < self->unread.end) {
            self->unread.next = magic;
            return magic[LETTERS] == '\n' || refuse_terminal(error);
        }
        if (memmem(self->buffer, left, &MT_STREAM_MAGIC[1], LETTERS - 1) && !magic)
            return refuse_terminal(error);
        if (left > MAX_BANNER_BYTES + LETTERS)
            return refuse_stream(error, _("the command wrote 64 KiB, and no memtrace stream"));
        if (receive(self, G_MAXINT64, cancellable, error))
            continue;
        /* A terminal echoes the NULs in our hello like this. */
        if (!memmem(self->buffer, left, "^@", 2))
            return FALSE;
        g_clear_error(error);
        return refuse_terminal(error);
    }
}

static gboolean read_opening(MvConnection *self, GCancellable *cancellable, GError **error)
{
    int status;
    self->has_stream = TRUE;
    while ((status = mt_stream_read_header(&self->unread)) == -EAGAIN) {
        if (!receive(self, G_MAXINT64, cancellable, error))
            return FALSE;
    }
    if (status == -EPROTONOSUPPORT)
        return refuse_stream(error, _("its collector needs a newer memview"));
    MtChunk chunk;
    MtCursor bytes;
    MtRecord record = { 0 };
    if (status == 0) {
        if (!mv_connection_read(self, &chunk, &bytes, G_MAXINT64, cancellable, error))
            return FALSE;
        self->unread.next = bytes.next;
        MtCursor input = mv_connection_unpack(self, &chunk);
        if (chunk.kind != MT_CHUNK_RECORDS || mt_record_read(&input, &record) < 0)
            record.type = 0;
    }
    if (record.type == MT_RECORD_HELLO)
        return refuse_terminal(error);
    self->collector = record.number[MT_SEGMENT_COLLECTOR];
    return record.type == MT_RECORD_SEGMENT ||
           refuse_stream(error, _("what listens there is not memtraced"));
}

MvConnection *mv_connection_open(MvChannel *channel, const MvAddress *address, const char *key,
                                 GCancellable *cancellable, GError **error)
{
    g_autoptr(MvConnection) self = g_new0(MvConnection, 1);
    self->channel = channel;
    self->buffer = g_malloc(BUFFER_BYTES);
    self->plain = g_malloc(MT_MAX_CHUNK_BYTES);
    self->unread = mt_cursor(self->buffer, 0);
    self->heard_us = g_get_monotonic_time();
    self->patient_until_us = address->command ? seconds_from_now(LOGIN_SECONDS) : 0;
    say_hello(self, key);

    g_autoptr(GError) failure = NULL;
    if (receive(self, G_MAXINT64, cancellable, &failure)) {
        if ((!address->command || skip_banner(self, cancellable, &failure)) &&
            read_opening(self, cancellable, &failure)) {
            self->patient_until_us = 0;
            return g_steal_pointer(&self);
        }
    } else if (g_error_matches(failure, MV_LINK_ERROR, MV_LINK_ERROR_LOST) && !address->is_ssh) {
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
    mv_channel_free(self->channel);
    g_free(self->buffer);
    g_free(self->plain);
    g_free(self);
}

guint64 mv_connection_collector(const MvConnection *self)
{
    return self->collector;
}
