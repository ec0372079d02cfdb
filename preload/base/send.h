/* Sends messages to the collector through the ring. */
#pragma once

#include "common/ring.h"
#include "preload/base/local.h"

typedef struct {
    MtRing *ring; /* A forked child maps its own at the same address. */
    MtDoorbell *doorbell;
    /* The collector's number for this process. A forked child gets a new one, and must then
     * announce its modules and threads again. */
    uint32_t serial;
} MtChannel;

extern MT_HIDDEN MtChannel mt_channel;

/* Called when the first try to claim a slot failed. Waits for room unless the settings forbid it.
 * Returns false if the collector is gone or stuck. */
bool mt_send_claim_slowly(MtClaim first_try);

void mt_send_ring_doorbell(void);
void mt_send_count_lost(void);

/* Sends up to MT_MESSAGE_TEXT_BYTES of `text`, padded with zeros. */
bool mt_send_text(MtMessageType type, unsigned thread, uint32_t extra, const void *text,
                  size_t size);

/* Returns the slot to fill before mt_send_end(), or NULL if the message must be dropped. */
MT_INLINE MtMessage *mt_send_begin(void)
{
    mt_local.holds_ticket = true;
    MtClaim claim = mt_ring_claim(mt_channel.ring, &mt_local.ticket);
    if (MT_UNLIKELY(claim != MT_CLAIM_TAKEN) && !mt_send_claim_slowly(claim))
        return NULL;
    return mt_ring_slot(mt_channel.ring, mt_local.ticket);
}

MT_INLINE void mt_send_end(void)
{
    MtRing *ring = mt_channel.ring;
    uint32_t ticket = mt_local.ticket;
    mt_ring_commit(ring, ticket);
    mt_local.holds_ticket = false;
    /* The collector's cache has the slots ahead; ask for them early. */
    __builtin_prefetch(mt_ring_slot(ring, ticket + 16), 1);
    /* Missing a new `wake_at` only leaves the collector to its timer. */
    if (MT_UNLIKELY(ticket == atomic_load_explicit(&ring->wake_at, memory_order_relaxed)))
        mt_send_ring_doorbell();
}

MT_INLINE bool mt_send_inline(MtMessageType type, unsigned thread, uint32_t node, uint32_t extra,
                              uint64_t address, uint64_t size)
{
    MtMessage *message = mt_send_begin();
    if (MT_UNLIKELY(!message))
        return false;
    message->type = type;
    message->thread = thread;
    message->node = node;
    message->extra = extra;
    message->address = address;
    message->size = size;
    mt_send_end();
    return true;
}

/* The same, but not inlined, for messages that are rare. */
bool mt_send(MtMessageType type, unsigned thread, uint32_t node, uint32_t extra, uint64_t address,
             uint64_t size);

/* Whether the collector has stopped reading, so that an event is not worth a stack. */
MT_INLINE bool mt_send_is_stalled(void)
{
    return atomic_load_explicit(&mt_channel.ring->stalled, memory_order_relaxed);
}
