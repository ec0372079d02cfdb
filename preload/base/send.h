/* Sends messages to the collector through the ring. */
#pragma once

#include "common/ring.h"
#include "preload/base/libc.h"
#include "preload/base/local.h"

typedef struct {
    MtRing *ring; /* A forked child maps its own at the same address. */
    MtDoorbell *doorbell;
    /* It rises with each ring that the process gets, as after a fork. The process must then
     * announce its modules and threads again. */
    uint32_t serial;
} MtChannel;

extern MT_HIDDEN MtChannel mt_channel;

/* Waits for room unless the settings forbid it. Returns false if the collector is gone or stuck. */
bool mt_send(MtMessageType type, unsigned thread, uint32_t node, uint32_t extra, uint64_t address,
             uint64_t size);

void mt_send_ring_doorbell(void);
void mt_send_count_lost(void);

/* Sends up to MT_MESSAGE_TEXT_BYTES of `text`, padded with zeros. */
bool mt_send_text(MtMessageType type, unsigned thread, uint32_t extra, const void *text,
                  size_t size);

/* The quick way, for the two messages that are frequent. Returns the slot to fill before
 * mt_send_end(), or NULL if it takes mt_send(). */
MT_INLINE MtMessage *mt_send_begin(MtLocal *local, MtRing *ring)
{
    const char *is_alone = mt_libc.__libc_single_threaded;
    MtMessage *slot = mt_ring_claim_plainly(ring, is_alone && *is_alone, &local->ticket);
    if (MT_UNLIKELY(!slot))
        return NULL;
    MT_KEEP_IN_REGISTER(slot);
    if (!slot)
        __builtin_unreachable();
    return slot;
}

MT_INLINE void mt_send_end(const MtLocal *local, MtMessage *slot)
{
    mt_message_commit(slot, local->ticket);
    /* The collector's cache has the slots ahead; ask for them early. */
    __builtin_prefetch((const char *)slot + 16 * sizeof *slot, 1);
}

MT_INLINE bool mt_send_inline(MtMessageType type, unsigned thread, uint32_t node, uint32_t extra,
                              uint64_t address, uint64_t size)
{
    MtLocal *local = mt_local_address();
    MtMessage *message = mt_send_begin(local, mt_channel.ring);
    if (MT_UNLIKELY(!message))
        return mt_send(type, thread, node, extra, address, size);
    message->type = type;
    message->thread = thread;
    message->node = node;
    message->extra = extra;
    message->address = address;
    message->size = size;
    mt_send_end(local, message);
    return true;
}

/* Whether the collector has stopped reading, so that an event is not worth a stack. */
MT_INLINE bool mt_send_is_stalled(void)
{
    return atomic_load_explicit(&mt_channel.ring->stalled, memory_order_relaxed);
}
