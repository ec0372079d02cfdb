#include "preload/base/send.h"

#include "preload/base/settings.h"
#include "preload/base/system.h"

#include <string.h>

/* The longest that a dead or stopped collector holds the program up, once. */
enum { MAX_WAIT_MS = 1000 };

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
    /* Sequentially consistent, like the collector's store of the tail and exchange of `waiting`:
     * either it sees this writer, or this writer sees the new tail. */
    atomic_store(&ring->waiting, 1);
    uint32_t tail = atomic_load(&ring->tail);
    if (atomic_load(&ring->head) - tail < MT_RING_SLOTS)
        return true;
    mt_send_ring_doorbell();
    if (mt_futex_wait(&ring->tail, tail, mt_settings.never_waits ? 0 : MAX_WAIT_MS))
        return true;
    atomic_store(&ring->stalled, 1);
    return false;
}

bool mt_send_claim_slowly(MtClaim first_try)
{
    MtRing *ring = mt_channel.ring;
    /* Bounded, because a program that overwrites the ring can make every slot look held. */
    unsigned skipped = 0;
    for (MtClaim claim = first_try; claim != MT_CLAIM_TAKEN;) {
        mt_local.holds_ticket = false;
        if (claim == MT_CLAIM_SKIPPED && mt_local.ticket == atomic_load(&ring->wake_at))
            mt_send_ring_doorbell();
        if (claim == MT_CLAIM_SKIPPED && ++skipped > MT_RING_SLOTS)
            return false;
        if (claim == MT_CLAIM_FULL && !wait_for_room(ring))
            return false;
        mt_local.holds_ticket = true;
        claim = mt_ring_claim(ring, &mt_local.ticket);
    }
    return true;
}

bool mt_send(MtMessageType type, unsigned thread, uint32_t node, uint32_t extra, uint64_t address,
             uint64_t size)
{
    return mt_send_inline(type, thread, node, extra, address, size);
}

bool mt_send_text(MtMessageType type, unsigned thread, uint32_t extra, const void *text,
                  size_t size)
{
    MtMessage words = { 0 };
    memcpy(words.text, text, size < sizeof words.text ? size : sizeof words.text);
    return mt_send(type, thread, 0, extra, words.address, words.size);
}
