/* What a viewer asks of a collector, and what became of it. Any thread may add requests and ask
 * about them; the link's thread calls the rest. */
#pragma once

#include "common/record.h"
#include "viewer/link/connection.h"

/* The answer to a perf request, or to one about processes. */
typedef struct {
    char *refusal;  /* NULL if it was served. */
    GBytes *events; /* Their ids, as varints. */
    GBytes *offers; /* The payloads of its chunks of offers, joined. */
    char *remark;   /* Like the rest, for a request about processes. It may be NULL. */
    guint64 pid;
    guint64 serial;
    guint64 result_bytes;
} MvReply;

void mv_reply_free(MvReply *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MvReply, mv_reply_free)

typedef struct MvRequests MvRequests;

MvRequests *mv_requests_new(void);
void mv_requests_free(MvRequests *self);

/* Returns a ticket above 0. A request that `is_repeatable` is sent on each connection until the
 * collector is known to have read it; any other is sent once. */
guint mv_requests_add(MvRequests *self, const void *record, gsize bytes, gboolean is_repeatable);
gboolean mv_requests_is_served(MvRequests *self, guint ticket);
MvReply *mv_requests_take_reply(MvRequests *self, guint ticket);

void mv_requests_send(MvRequests *self, MvConnection *connection);
/* The connection is a new one. */
void mv_requests_restart(MvRequests *self);
/* Nothing that has been asked for so far will be sent. */
void mv_requests_drop(MvRequests *self);

/* The answer for piece 0 is a receipt: it shows that the collector has read all earlier
 * requests. */
enum { MV_RECEIPT_PIECE = 0 };
void mv_requests_note_receipt(MvRequests *self);
void mv_requests_note_offers(MvRequests *self, MtCursor payload);
void mv_requests_note_answer(MvRequests *self, const MtRecord *record);
