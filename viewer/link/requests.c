#include "viewer/link/requests.h"

#include "common/perf-format.h"
#include "common/process-requests.h"

enum { MAX_OFFERS_BYTES = 16 << 20 };

typedef struct {
    guint ticket;
    GBytes *record;
    gboolean is_repeatable;
    gboolean is_sent;
    gboolean is_served; /* Then it is a start, kept for a later connection. */
    GBytes *events;
} Request;

struct MvRequests {
    GMutex lock;
    GPtrArray *open; /* Request, by ticket. */
    GHashTable *replies;
    GByteArray *offers;
    guint last_ticket;
    guint dropped_up_to;
    guint receipt_covers; /* The last ticket before the receipt that is awaited; 0: none is. */
};

void mv_reply_free(MvReply *self)
{
    g_free(self->refusal);
    g_free(self->remark);
    g_bytes_unref(self->events);
    g_bytes_unref(self->offers);
    g_free(self);
}

static void request_free(gpointer data)
{
    Request *self = data;
    g_bytes_unref(self->record);
    g_bytes_unref(self->events);
    g_free(self);
}

MvRequests *mv_requests_new(void)
{
    MvRequests *self = g_new0(MvRequests, 1);
    g_mutex_init(&self->lock);
    self->open = g_ptr_array_new_with_free_func(request_free);
    self->replies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)mv_reply_free);
    self->offers = g_byte_array_new();
    return self;
}

void mv_requests_free(MvRequests *self)
{
    g_ptr_array_unref(self->open);
    g_hash_table_unref(self->replies);
    g_byte_array_unref(self->offers);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static MtCursor cursor_of(GBytes *bytes)
{
    return mt_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static guint64 type_of(const Request *request)
{
    MtCursor input = cursor_of(request->record);
    return mt_cursor_varint(&input);
}

static gboolean gets_answer(guint64 type)
{
    return (type >= MT_RECORD_ASK_OFFERS && type <= MT_RECORD_ASK_STOP) ||
           mt_is_process_request(type);
}

static gboolean has_started(const Request *request, guint64 event)
{
    for (MtCursor ids = cursor_of(request->events); mt_cursor_left(&ids);) {
        if (mt_cursor_varint(&ids) == event || !event)
            return TRUE;
    }
    return FALSE;
}

static void forget_starts(MvRequests *self, const Request *stop)
{
    MtCursor input = cursor_of(stop->record);
    MtRecord record;
    for (guint i = mt_record_read(&input, &record) == 0 ? self->open->len : 0; i > 0; i--) {
        const Request *request = self->open->pdata[i - 1];
        if (request->is_served && has_started(request, record.number[MT_ASK_STOP_EVENT]))
            g_ptr_array_remove_index(self->open, i - 1);
    }
}

guint mv_requests_add(MvRequests *self, const void *record, gsize bytes, gboolean is_repeatable)
{
    guint8 whole[MV_MAX_RECORD_BYTES];
    MtWriter writer = mt_writer(whole, sizeof whole);
    MtCursor fields = mt_cursor(record, bytes);
    guint64 type = mt_cursor_varint(&fields);
    Request *request = g_new0(Request, 1);
    request->is_repeatable = is_repeatable;

    g_mutex_lock(&self->lock);
    guint ticket = request->ticket = ++self->last_ticket;
    mt_record_begin(&writer, type);
    if (gets_answer(type))
        mt_record_number(&writer, MT_PERF_ANSWER_ID, ticket);
    mt_writer_bytes(&writer, fields.next, mt_cursor_left(&fields));
    g_assert(!writer.overflowed);
    request->record = g_bytes_new(whole, writer.size);
    g_ptr_array_add(self->open, request);
    g_mutex_unlock(&self->lock);
    return ticket;
}

static Request *find(MvRequests *self, guint64 ticket)
{
    for (guint i = 0; i < self->open->len; i++) {
        if (((Request *)self->open->pdata[i])->ticket == ticket)
            return self->open->pdata[i];
    }
    return NULL;
}

gboolean mv_requests_is_served(MvRequests *self, guint ticket)
{
    g_mutex_lock(&self->lock);
    const Request *request = find(self, ticket);
    gboolean is_served = !request || request->is_served;
    g_mutex_unlock(&self->lock);
    return is_served;
}

MvReply *mv_requests_take_reply(MvRequests *self, guint ticket)
{
    gpointer reply = NULL;
    g_mutex_lock(&self->lock);
    g_hash_table_steal_extended(self->replies, GUINT_TO_POINTER(ticket), NULL, &reply);
    g_mutex_unlock(&self->lock);
    return reply;
}

void mv_requests_send(MvRequests *self, MvConnection *connection)
{
    guint needs_receipt = 0;
    g_mutex_lock(&self->lock);
    for (guint i = 0; i < self->open->len;) {
        Request *request = self->open->pdata[i];
        if (!request->is_sent && request->ticket > self->dropped_up_to)
            mv_connection_send(connection, g_bytes_get_data(request->record, NULL),
                               g_bytes_get_size(request->record));
        request->is_sent = TRUE;
        if (request->is_repeatable && !gets_answer(type_of(request)))
            needs_receipt = request->ticket;
        if (request->is_repeatable)
            i++;
        else
            g_ptr_array_remove_index(self->open, i);
    }
    if (needs_receipt > self->dropped_up_to && !self->receipt_covers) {
        self->receipt_covers = needs_receipt;
        mv_connection_ask_for_piece(connection, MV_RECEIPT_PIECE, &(MvRemoteFile){ 0 }, 0);
    }
    g_mutex_unlock(&self->lock);
}

void mv_requests_restart(MvRequests *self)
{
    g_mutex_lock(&self->lock);
    for (guint i = 0; i < self->open->len; i++)
        ((Request *)self->open->pdata[i])->is_sent = FALSE;
    self->receipt_covers = 0;
    g_byte_array_set_size(self->offers, 0);
    g_mutex_unlock(&self->lock);
}

void mv_requests_drop(MvRequests *self)
{
    g_mutex_lock(&self->lock);
    self->dropped_up_to = self->last_ticket;
    g_mutex_unlock(&self->lock);
}

void mv_requests_note_receipt(MvRequests *self)
{
    g_mutex_lock(&self->lock);
    for (guint i = self->open->len; i > 0; i--) {
        const Request *request = self->open->pdata[i - 1];
        if (request->ticket <= self->receipt_covers && !gets_answer(type_of(request)))
            g_ptr_array_remove_index(self->open, i - 1);
    }
    self->receipt_covers = 0;
    g_mutex_unlock(&self->lock);
}

void mv_requests_note_offers(MvRequests *self, MtCursor payload)
{
    if (self->offers->len < MAX_OFFERS_BYTES)
        g_byte_array_append(self->offers, payload.next, mt_cursor_left(&payload));
}

/* NULL if it is empty. */
static char *dup_text(MtCursor text)
{
    gssize size = (gssize)MIN(mt_cursor_left(&text), MT_MAX_STRING_BYTES);
    return size ? g_utf8_make_valid((const char *)text.next, size) : NULL;
}

static MvReply *reply_new(MvRequests *self, const MtRecord *answer)
{
    const MtCursor *events = &answer->bytes[MT_PERF_ANSWER_EVENTS];
    MvReply *reply = g_new0(MvReply, 1);
    reply->refusal = dup_text(answer->bytes[MT_PERF_ANSWER_REFUSAL]);
    reply->remark = dup_text(answer->bytes[MT_PROCESS_ANSWER_REMARK]);
    reply->pid = answer->number[MT_PROCESS_ANSWER_PID];
    reply->serial = answer->number[MT_PROCESS_ANSWER_SERIAL];
    reply->result_bytes = answer->number[MT_PROCESS_ANSWER_RESULT_BYTES];
    reply->events = g_bytes_new(events->next, mt_cursor_left(events));
    reply->offers = g_bytes_new(self->offers->data, self->offers->len);
    return reply;
}

void mv_requests_note_answer(MvRequests *self, const MtRecord *record)
{
    g_mutex_lock(&self->lock);
    Request *request = find(self, record->number[MT_PERF_ANSWER_ID]);
    if (request && !request->is_served) {
        MvReply *reply = reply_new(self, record);
        g_hash_table_insert(self->replies, GUINT_TO_POINTER(request->ticket), reply);
        if (type_of(request) == MT_RECORD_ASK_STOP)
            forget_starts(self, request);
        /* Events stop when the viewer that started them goes. */
        request->is_served = type_of(request) == MT_RECORD_ASK_START && !reply->refusal;
        if (request->is_served)
            request->events = g_bytes_ref(reply->events);
        else
            g_ptr_array_remove(self->open, request);
    }
    g_byte_array_set_size(self->offers, 0);
    g_mutex_unlock(&self->lock);
}
