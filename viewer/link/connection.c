#include "viewer/link/connection.h"

#include "common/record.h"
#include "viewer/link/primitives.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sodium.h>
#include <zstd.h>

/* A collector speaks every two seconds, unless it is busy with a scan. */
enum {
    SILENCE_SECONDS = 10,
    SCAN_SECONDS = 120,
    LOGIN_SECONDS = 120, /* Time to type a password. */
    MAX_BANNER_BYTES = 64 << 10,
    BUFFER_BYTES = MT_MAX_CHUNK_BYTES + MT_MAX_CHUNK_HEADER_BYTES + MT_MAX_FRAME_BYTES
};

/* Bytes that have arrived. It has room for BUFFER_BYTES. */
typedef struct {
    guint8 *buffer;
    MtCursor unread;
} Inbox;

struct MvConnection {
    MvChannel *channel;
    guint64 collector;
    guint64 abilities;
    gint64 heard_us;
    gint64 patient_until_us;
    gboolean has_stream;
    gboolean is_sealed;
    MtCiphers ciphers;
    Inbox frames;
    Inbox text;
    guint8 *plain;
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
    guint8 frame[MT_FRAME_OVERHEAD_BYTES + sizeof message];
    if (self->is_sealed) {
        gsize size = mt_frame_seal(&self->ciphers.sending, mt_cursor(message, out.size), frame);
        mv_channel_send(self->channel, frame, size);
    } else {
        mv_channel_send(self->channel, message, out.size);
    }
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
    if (file->pid)
        mt_record_number(&record, MT_ASK_PIECE_PID, file->pid);
    if (file->result)
        mt_record_number(&record, MT_ASK_PIECE_RESULT, file->result);
    mt_record_end(&record);
    mv_connection_send(self, bytes, record.size);
}

static void say_hello(MvConnection *self)
{
    guint8 bytes[MV_MAX_RECORD_BYTES];
    MtWriter record = mt_writer(bytes, sizeof bytes);
    mt_record_begin(&record, MT_RECORD_HELLO);
    mt_record_string(&record, MT_HELLO_KEY, "");
    mt_record_end(&record);
    mv_connection_send(self, bytes, record.size);
}

static gboolean fail(GError **error, GQuark domain, int code, const char *message)
{
    g_set_error_literal(error, domain, code, message);
    return FALSE;
}

/* Moves what is unread to the front, and returns a writer that appends to it. */
static MtWriter make_room(Inbox *inbox)
{
    MtWriter writer = mt_writer(inbox->buffer, BUFFER_BYTES);
    writer.size = mt_cursor_left(&inbox->unread);
    if (inbox->unread.next != inbox->buffer)
        memmove(inbox->buffer, inbox->unread.next, writer.size);
    inbox->unread = mt_cursor(inbox->buffer, writer.size);
    return writer;
}

static gboolean receive_bytes(MvConnection *self, Inbox *inbox, gint64 deadline_us,
                              GCancellable *cancellable, GError **error)
{
    gsize kept = make_room(inbox).size;
    gint64 give_up_us =
        MAX(self->heard_us + SILENCE_SECONDS * G_TIME_SPAN_SECOND, self->patient_until_us);
    gssize count = mv_channel_receive(self->channel, inbox->buffer + kept, BUFFER_BYTES - kept,
                                      MIN(deadline_us, give_up_us), cancellable);
    inbox->unread.end += MAX(count, 0);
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
        mv_channel_note_text(self->channel, inbox->buffer, kept);
    g_autofree char *complaint = mv_channel_dup_complaint(self->channel);
    if (complaint && mv_channel_lacks_program(self->channel))
        return fail(error, MV_LINK_ERROR, MV_LINK_ERROR_ABSENT, complaint);
    if (complaint)
        return fail(error, G_IO_ERROR, G_IO_ERROR_FAILED, complaint);
    return fail(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST, _("it closed the connection"));
}

/* Adds to the text. */
static gboolean receive(MvConnection *self, gint64 deadline_us, GCancellable *cancellable,
                        GError **error)
{
    if (!self->is_sealed)
        return receive_bytes(self, &self->text, deadline_us, cancellable, error);
    MtWriter text = make_room(&self->text);
    int status;
    while ((status = mt_frame_open(&self->ciphers.receiving, &self->frames.unread, &text)) ==
           -EAGAIN) {
        if (!receive_bytes(self, &self->frames, deadline_us, cancellable, error))
            return FALSE;
    }
    self->text.unread = mt_cursor(text.data, text.size);
    return status == 0 ||
           fail(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST, _("what it sent was altered on the way"));
}

gboolean mv_connection_read(MvConnection *self, MtChunk *chunk, MtCursor *bytes, gint64 deadline_us,
                            GCancellable *cancellable, GError **error)
{
    for (;;) {
        const guint8 *start = self->text.unread.next;
        int status = mt_chunk_read(&self->text.unread, MT_MAX_CHUNK_BYTES, chunk);
        if (status == 0) {
            *bytes = mt_cursor(start, self->text.unread.next - start);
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
        gsize left = mt_cursor_left(&self->text.unread);
        const guint8 *magic = memmem(self->text.buffer, left, MT_STREAM_MAGIC, LETTERS);
        if (magic && magic + LETTERS < self->text.unread.end) {
            self->text.unread.next = magic;
            return magic[LETTERS] == '\n' || refuse_terminal(error);
        }
        if (memmem(self->text.buffer, left, &MT_STREAM_MAGIC[1], LETTERS - 1) && !magic)
            return refuse_terminal(error);
        if (left > MAX_BANNER_BYTES + LETTERS)
            return refuse_stream(error, _("the command wrote 64 KiB, and no memtrace stream"));
        if (receive(self, G_MAXINT64, cancellable, error))
            continue;
        /* A terminal echoes the NULs in our hello like this. */
        if (!memmem(self->text.buffer, left, "^@", 2))
            return FALSE;
        g_clear_error(error);
        return refuse_terminal(error);
    }
}

static gboolean refuse_stranger(GError **error)
{
    return refuse_stream(error, _("what listens there is not memtraced"));
}

static gboolean refuse_newer(GError **error)
{
    return refuse_stream(error, _("its collector needs a newer memview"));
}

/* Waits for the first bytes of the collector. One that knows the handshake always sends some. */
static gboolean await_start(MvConnection *self, const MvAddress *address, gboolean has_offered,
                            GCancellable *cancellable, GError **error)
{
    if (receive(self, G_MAXINT64, cancellable, error))
        return !address->command || skip_banner(self, cancellable, error);
    if (has_offered && g_error_matches(*error, MV_LINK_ERROR, MV_LINK_ERROR_LOST)) {
        g_clear_error(error);
        fail(error, MV_LINK_ERROR, MV_LINK_ERROR_LOST,
             _("it closed the connection without an answer. If its memtraced is from before "
               "links were encrypted, update memtraced, or connect with ssh://. Otherwise no "
               "collector listens behind the port"));
    }
    return FALSE;
}

static gboolean refuse_key(GError **error, const char *why)
{
    return fail(error, MV_LINK_ERROR, MV_LINK_ERROR_KEY, why);
}

/* `message` is from mt_link_read_header(). */
static gboolean check_answer(int message, const char *key, GError **error)
{
    switch (message) {
    case MT_LINK_ANSWER:
        return TRUE;
    case MT_LINK_OFFER:
        return refuse_terminal(error);
    case MT_LINK_WRONG_KEY:
        return refuse_key(error, g_str_equal(key, MT_NO_KEY) ? _("it needs a key")
                                                             : _("the key is wrong"));
    case MT_LINK_HAS_NO_KEY:
        return refuse_key(error, _("it asks for no key, so it cannot prove that it is your device. "
                                   "To connect anyway, use the key “none”"));
    case MT_LINK_IS_FULL:
        return refuse_stream(error, _("it has as many viewers as it can serve"));
    default:
        return refuse_stranger(error);
    }
}

static gboolean shake_hands(MvConnection *self, const MvAddress *address, const char *key,
                            GCancellable *cancellable, GError **error)
{
    const MtPrimitives *primitives = mv_link_primitives();
    MtHandshake handshake;
    randombytes_buf(handshake.secret, sizeof handshake.secret);
    guint8 offer[MT_LINK_HEADER_BYTES + MT_HANDSHAKE_BYTES];
    MtWriter header = mt_writer(offer, sizeof offer);
    mt_link_write_header(&header, MT_LINK_OFFER);
    mt_handshake_offer(&handshake, primitives, key, &offer[header.size]);
    mv_channel_send(self->channel, offer, sizeof offer);
    if (!await_start(self, address, TRUE, cancellable, error))
        return FALSE;

    MtCursor *input = &self->text.unread;
    int message;
    self->has_stream = TRUE;
    while ((message = mt_link_read_header(input)) == -EAGAIN) {
        if (!receive(self, G_MAXINT64, cancellable, error))
            return FALSE;
    }
    if (message == -EPROTONOSUPPORT && input->next[MT_STREAM_MAGIC_BYTES] > MT_LINK_VERSION)
        return refuse_newer(error);
    if (!check_answer(message, key, error))
        return FALSE;
    while (mt_cursor_left(input) < MT_HANDSHAKE_BYTES) {
        if (!receive(self, G_MAXINT64, cancellable, error))
            return FALSE;
    }
    /* A collector sends no more before our hello, and more must not pass for its stream. */
    const guint8 *answer = mt_cursor_take(input, MT_HANDSHAKE_BYTES).next;
    self->is_sealed =
        mt_handshake_finish(&handshake, answer, &self->ciphers) && !mt_cursor_left(input);
    return self->is_sealed || refuse_stream(error, _("its answer was altered on the way, or it "
                                                     "does not know the key"));
}

static gboolean read_opening(MvConnection *self, GCancellable *cancellable, GError **error)
{
    int status;
    self->has_stream = TRUE;
    while ((status = mt_stream_read_header(&self->text.unread)) == -EAGAIN) {
        if (!receive(self, G_MAXINT64, cancellable, error))
            return FALSE;
    }
    if (status == -EPROTONOSUPPORT)
        return refuse_newer(error);
    MtChunk chunk;
    MtCursor bytes;
    MtRecord record = { 0 };
    if (status == 0) {
        if (!mv_connection_read(self, &chunk, &bytes, G_MAXINT64, cancellable, error))
            return FALSE;
        self->text.unread.next = bytes.next;
        MtCursor input = mv_connection_unpack(self, &chunk);
        if (chunk.kind != MT_CHUNK_RECORDS || mt_record_read(&input, &record) < 0)
            record.type = 0;
    }
    if (record.type == MT_RECORD_HELLO)
        return refuse_terminal(error);
    self->collector = record.number[MT_SEGMENT_COLLECTOR];
    self->abilities = record.number[MT_SEGMENT_ABILITIES];
    return record.type == MT_RECORD_SEGMENT || refuse_stranger(error);
}

static gboolean greet(MvConnection *self, const MvAddress *address, const char *key,
                      GCancellable *cancellable, GError **error)
{
    if (key && !shake_hands(self, address, key, cancellable, error))
        return FALSE;
    say_hello(self);
    return (key || await_start(self, address, FALSE, cancellable, error)) &&
           read_opening(self, cancellable, error);
}

static Inbox inbox_new(void)
{
    guint8 *buffer = g_malloc(BUFFER_BYTES);
    return (Inbox){ .buffer = buffer, .unread = mt_cursor(buffer, 0) };
}

MvConnection *mv_connection_open(MvChannel *channel, const MvAddress *address, const char *key,
                                 GCancellable *cancellable, GError **error)
{
    g_autoptr(MvConnection) self = g_new0(MvConnection, 1);
    self->channel = channel;
    self->frames = inbox_new();
    self->text = inbox_new();
    self->plain = g_malloc(MT_MAX_CHUNK_BYTES);
    self->heard_us = g_get_monotonic_time();
    self->patient_until_us = address->command ? seconds_from_now(LOGIN_SECONDS) : 0;

    g_autoptr(GError) failure = NULL;
    if (greet(self, address, key, cancellable, &failure)) {
        self->patient_until_us = 0;
        return g_steal_pointer(&self);
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&failure), _("Could not connect to %s: "),
                               address->name);
    return NULL;
}

void mv_connection_free(MvConnection *self)
{
    mv_channel_free(self->channel);
    g_free(self->frames.buffer);
    g_free(self->text.buffer);
    sodium_memzero(&self->ciphers, sizeof self->ciphers);
    g_free(self->plain);
    g_free(self);
}

guint64 mv_connection_collector(const MvConnection *self)
{
    return self->collector;
}

guint64 mv_connection_abilities(const MvConnection *self)
{
    return self->abilities;
}
