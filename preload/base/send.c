#include "preload/base/send.h"

#include "preload/base/settings.h"
#include "preload/base/system.h"

#include <string.h>

/* The longest that a dead or stopped collector holds the program up, once. One that is computing
 * gets several such waits. */
enum { MAX_WAIT_MS = 1000, MAX_WAITS = 5 };

MtChannel mt_channel;

void mt_send_ring_doorbell(void)
{
    atomic_fetch_add(&mt_channel.doorbell->rings, 1);
    mt_futex_wake(&mt_channel.doorbell->rings);
}

void mt_send_count_lost(void)
{
    atomic_fetch_add_explicit(&mt_channel.ring->lost_events, 1, memory_order_relaxed);
}

static bool wait_for_room(MtRing *ring)
{
    if (mt_send_is_stalled())
        return false;
    /* Sequentially consistent, like the collector's store of the room and exchange of `waiting`:
     * either it sees this writer, or this writer sees the new room. */
    uint32_t wakings = atomic_load(&ring->wakings);
    atomic_store(&ring->waiting, 1);
    MtGrant room = atomic_load(&ring->room);
    if (mt_grant_covers(room, atomic_load(&ring->head)))
        return true;
    mt_send_ring_doorbell();
    for (unsigned waits = 0; waits < MAX_WAITS; waits++) {
        uint32_t heartbeat = atomic_load(&mt_channel.doorbell->heartbeat);
        if (mt_futex_wait(&ring->wakings, wakings, mt_settings.never_waits ? 0 : MAX_WAIT_MS))
            return true;
        if (atomic_load(&mt_channel.doorbell->heartbeat) == heartbeat)
            break;
    }
    atomic_store(&ring->stalled, 1);
    return false;
}

/* Missing a new `wake_at` only leaves the collector to its timer. */
static void wake_if_asked(MtRing *ring, uint32_t ticket)
{
    if (ticket == atomic_load_explicit(&ring->wake_at, memory_order_relaxed))
        mt_send_ring_doorbell();
}

static bool claim(MtRing *ring)
{
    /* Bounded, because a program that overwrites the ring can make every slot look held. */
    unsigned skipped = 0;
    for (MtClaim result; (result = mt_ring_claim(ring, &mt_local.ticket)) != MT_CLAIM_TAKEN;) {
        if (result == MT_CLAIM_SKIPPED)
            wake_if_asked(ring, mt_local.ticket);
        if ((result == MT_CLAIM_SKIPPED && ++skipped > MT_RING_SLOTS) ||
            (result == MT_CLAIM_FULL && !wait_for_room(ring)))
            return false;
    }
    return true;
}

bool mt_send(MtMessageType type, unsigned thread, uint32_t node, uint32_t extra, uint64_t address,
             uint64_t size)
{
    MtRing *ring = mt_channel.ring;
    if (!claim(ring))
        return false;
    uint32_t ticket = mt_local.ticket;
    MtMessage *message = mt_ring_slot(ring, ticket);
    message->type = type;
    message->thread = thread;
    message->node = node;
    message->extra = extra;
    message->address = address;
    message->size = size;
    mt_message_commit(message, ticket);
    wake_if_asked(ring, ticket);
    return true;
}

bool mt_send_text(MtMessageType type, unsigned thread, uint32_t extra, const void *text,
                  size_t size)
{
    MtMessage words = { 0 };
    memcpy(words.text, text, size < sizeof words.text ? size : sizeof words.text);
    return mt_send(type, thread, 0, extra, words.address, words.size);
}
