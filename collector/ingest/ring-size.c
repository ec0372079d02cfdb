#include "collector/ingest/ring-size.h"

#include "collector/base/doorbell.h"
#include "collector/base/shared-memory.h"
#include "collector/ingest/apply.h"

enum {
    FIRST_HALVINGS = MT_RING_MAX_HALVINGS - 1,
    GROWTH_DOUBLINGS = 2,
    REVIEW_MS = 1000,
    SPARE_SHARE = 8, /* One ring takes at most this part of what the collector may use. */
    HEADER_BYTES = 4096,
};

static size_t slot_bytes(unsigned halvings)
{
    return (MT_RING_SLOTS >> halvings) * sizeof(MtMessage);
}

/* Such a process does not wait for room, not even for the moment that resizing takes. */
static bool needs_whole_ring(uint32_t join_flags)
{
    return join_flags & (MT_JOIN_NO_SYSCALLS | MT_JOIN_NEVER_WAITS);
}

unsigned mt_ring_size_at_start(const MtGreeting *greeting)
{
    return needs_whole_ring(greeting->flags) ? 0 : FIRST_HALVINGS;
}

size_t mt_ring_size_usable_bytes(unsigned halvings)
{
    return offsetof(MtRing, slots) + slot_bytes(halvings);
}

size_t mt_ring_size_charged_bytes(unsigned halvings)
{
    return HEADER_BYTES + slot_bytes(halvings);
}

static bool switch_size(MtProcess *process, unsigned halvings)
{
    MtRunning *running = process->running;
    MtRingReader *reader = &running->reader;
    if (!mt_ring_reader_close(reader))
        return false;
    mt_apply_ring(process);
    uint32_t touched_slots = mt_running_touched_slots(running);
    bool has_switched = mt_ring_reader_reopen(reader, halvings);
    if (has_switched)
        running->ring_use.touched_slots = touched_slots;
    if (mt_ring_reader_finish(reader))
        mt_futex_wake_all(&reader->ring->wakings);
    return has_switched;
}

static void resize(MtProcess *process, unsigned halvings)
{
    const MtRunning *running = process->running;
    size_t from = mt_ring_size_usable_bytes(running->reader.halvings);
    size_t to = mt_ring_size_usable_bytes(halvings);
    if (to > from && !mt_budget_charge(to - from))
        return;
    if (to < from || mt_shared_memory_provide(running->lock_fd, from, to))
        switch_size(process, halvings);
    size_t most = to > from ? to : from;
    size_t kept = mt_ring_size_usable_bytes(running->reader.halvings);
    mt_shared_memory_withdraw(running->reader.ring, kept, most);
    mt_budget_refund(most - kept);
}

static bool is_affordable(unsigned halvings, size_t more_bytes)
{
    return slot_bytes(halvings) <= mt_budget_target() / SPARE_SHARE &&
           (!more_bytes || mt_budget_used() + more_bytes <= mt_budget_target() / 4 * 3);
}

static unsigned grown_halvings(const MtRunning *running)
{
    const unsigned now = running->reader.halvings;
    unsigned halvings = now;
    while (running->ring_use.most_backlog >= mt_ring_reader_slots(&running->reader) / 2 &&
           halvings && now - halvings < GROWTH_DOUBLINGS &&
           is_affordable(halvings - 1, slot_bytes(halvings - 1) - slot_bytes(now)))
        halvings--;
    return halvings;
}

static unsigned shrunk_halvings(const MtRunning *running)
{
    unsigned halvings = running->reader.halvings;
    while (halvings < MT_RING_MAX_HALVINGS &&
           (running->ring_use.most_backlog < MT_RING_SLOTS / 8U >> halvings ||
            !is_affordable(halvings, 0)))
        halvings++;
    return halvings;
}

void mt_ring_size_adapt(MtProcess *process)
{
    MtRunning *running = process->running;
    MtRingUse *use = &running->ring_use;
    if (running->lock_fd < 0 || needs_whole_ring(process->identity.flags) ||
        running->exit.has_begun)
        return;
    unsigned halvings = grown_halvings(running);
    if (halvings == running->reader.halvings) {
        if (mt_clock.now_ms - use->reviewed_ms < REVIEW_MS)
            return;
        halvings = shrunk_halvings(running);
    }
    /* A writer that has just seen the ring steady has until the next review to take its ticket. */
    if (halvings != running->reader.halvings && !use->is_steady)
        resize(process, halvings);
    use->reviewed_ms = mt_clock.now_ms;
    use->most_backlog = 0;
    use->is_steady = !halvings && !running->reader.halvings;
    atomic_store(&running->reader.ring->is_steady, use->is_steady);
}
