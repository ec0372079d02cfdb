/* The shared memory between one traced process and its collector, and how to write to it. A process
 * gets a new ring after each fork and exec.
 *
 * Any number of threads write; the collector reads. Messages are ordered by a 32-bit ticket, since
 * 64-bit atomics are library calls on MIPS32 and ARMv5. A writer that stops between taking a ticket
 * and committing leaves a hole. The collector reads past it and marks the slot as held, and writers
 * skip a held slot until the hole is closed. The layout is the same for 32- and 64-bit programs.
 *
 * Only as many slots are in use as the process's pace calls for. To change their number, the
 * collector moves the head past every ticket that it has granted, which makes any claim under way
 * fail, and reads what came before. */
#pragma once

#include "common/allocators.h"
#include "common/mailbox.h"
#include "common/maps.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
    MT_LAYOUT_VERSION = 5, /* Of this file and session.h. The shim and collector must agree. */
    MT_RING_SLOTS = 1 << 14,
    MT_RING_MAX_HALVINGS = 5,
    MT_CACHE_LINE_BYTES = 64,
    MT_MESSAGE_TEXT_BYTES = 16,
    MT_MAX_BLOB_BYTES = 2048,
};

/* A program that writes over its ring is unlikely to write this. */
enum { MT_RING_INVITATION = 0x5c1e9a37 };

/* Tickets wrap early in every run, so that a fault there cannot hide for days. */
#define MT_RING_FIRST_TICKET (0U - 4 * MT_RING_SLOTS)

/* The comments name the fields that each message uses. The others may hold anything. Thread 0 is
 * "no thread". */
typedef enum {
    MT_MESSAGE_ALLOCATE = 1, /* thread, node, address, size, extra: MtAllocator */
    MT_MESSAGE_FREE,         /* address, and if the shim samples, extra: MT_FOLLOWS_UNSAMPLED */
    MT_MESSAGE_RESIZE_BEGIN, /* thread, and as FREE: realloc may release this block */
    MT_MESSAGE_RESIZE_END,   /* as ALLOCATE, and the old block is gone; address 0: only that */
    MT_MESSAGE_FAILED,       /* thread: a call failed, and released nothing */
    MT_MESSAGE_MAP,          /* thread, node, address, size */
    MT_MESSAGE_UNMAP_BEGIN,  /* thread, address, size: munmap or mremap may release these pages */
    MT_MESSAGE_UNMAP_END,    /* thread: it did */
    MT_MESSAGE_NODE,         /* node, extra: its parent, address, size: module << 4 | MtHow */
    MT_MESSAGE_BLOB,         /* thread, text, extra: its offset in the thread's blob */
    MT_MESSAGE_MODULE,       /* thread, node: its id, address: bias, size: bytes of the blob */
    MT_MESSAGE_THREAD,       /* thread, extra: tid, text: name. The slot's last thread is gone */
    MT_MESSAGE_RENAME,       /* thread, text */
    MT_MESSAGE_FORK,         /* extra: fork id. A repeat moves the fork to this point */
    MT_MESSAGE_FORK_FAILED,  /* extra: fork id */
    MT_MESSAGE_EXIT,         /* extra: MT_EXIT_*, size: status */
    MT_MESSAGE_ABANDON,      /* extra: a ticket that will never be committed */
    MT_MESSAGE_ASK_MAPPING,  /* address, extra: to be echoed in the answer */
    MT_MESSAGE_MARK,         /* thread, size: bytes of the label in the blob */
    MT_MESSAGE_POOL_BLOCK,   /* as ALLOCATE, with a tagged address. FREE has the same tag */

    /* collector/ingest/resources.h books these, which must stay together. */
    MT_MESSAGE_OPEN,           /* thread, node, extra: fd, size: kind, address: original fd + 1 */
    MT_MESSAGE_CLOSE,          /* extra: fd */
    MT_MESSAGE_THREAD_CREATE,  /* thread, node, address: an id, size: of the stack, extra: detached
                                */
    MT_MESSAGE_THREAD_START,   /* address: that id, size: handle or 0, extra: from it to the top */
    MT_MESSAGE_THREAD_END,     /* address: handle */
    MT_MESSAGE_THREAD_JOIN,    /* address: handle. Sent after the call */
    MT_MESSAGE_THREAD_DETACH,  /* address: handle. Sent before the call */
    MT_MESSAGE_SEGMENT_MAKE,   /* thread, node, extra: id, size */
    MT_MESSAGE_SEGMENT_ATTACH, /* thread, node, extra: id, address, size */
    MT_MESSAGE_SEGMENT_DETACH, /* address */
    MT_MESSAGE_SEGMENT_REMOVE, /* extra: id */
    MT_MESSAGE_BREAK,          /* thread, node, address: the old break, size: the new one */
    MT_MESSAGE_DEEPER,         /* thread, node, address, size: the main stack grew by these pages */
    MT_MESSAGE_FREE_RANGE,     /* address, size: every heap block that starts there is gone */
    MT_MESSAGE_ALLOCATOR,      /* extra: MT_ALLOCATOR_FLAGS to add to the process */
} MtMessageType;

/* The address of a pool block is sent with this bit set, because a pool's first block can have the
 * same address as the heap block that holds the pool. No heap block has an odd address. */
enum { MT_POOL_TAG = 1 };
enum { MT_FROM_MALLOC = MT_ALLOCATOR_MALLOC };
enum { MT_FOLLOWS_UNSAMPLED = 1 }; /* The thread has allocated since its latest sample. */
enum { MT_EXIT_HAS_STATUS = 1 << 0, MT_EXIT_HAS_CHILDREN = 1 << 1, MT_EXIT_WANTS_SCAN = 1 << 2 };

/* Node ids below MT_FIRST_NODE are roots: the id is 1 + MtMarker. */
enum { MT_FIRST_NODE = 16, MT_MAX_NODES = 1 << 26 };

/* How much of a new stack is kept when room for stacks runs short. */
typedef enum { MT_CUT_NOTHING, MT_CUT_TO_MANY, MT_CUT_TO_FEW, MT_CUT_TO_ONE } MtCut;

typedef struct {
    /* The ticket plus one. The writer's release pairs with the collector's acquire. */
    _Atomic uint32_t commit;
    uint16_t type;
    uint16_t thread;
    uint32_t node;
    uint32_t extra;
    union {
        struct {
            alignas(8) uint64_t address;
            uint64_t size;
        };
        char text[MT_MESSAGE_TEXT_BYTES];
    };
} MtMessage;

/* The collector's answer to the latest MT_MESSAGE_ASK_MAPPING, under a sequence lock. */
typedef struct {
    _Atomic uint32_t sequence; /* Odd while it is being written. A futex. */
    uint32_t echo;
    alignas(8) uint64_t address;
    MtMapping mapping;
} MtMappingAnswer;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each side has its own cache lines. */
typedef struct {
    alignas(MT_CACHE_LINE_BYTES) _Atomic uint32_t head; /* The next ticket to take. */

    /* Two MtGrants. The collector's release, after it has read the slots and updated `held`, pairs
     * with the writers' acquire. Up to the second, a claim has nothing else to mind. */
    alignas(MT_CACHE_LINE_BYTES) _Atomic uint32_t room;
    _Atomic uint32_t plain_room;
    _Atomic uint32_t wake_at; /* Whoever takes this ticket rings the doorbell. */
    /* The collector will not touch the head. It clears this at least a second before it does. */
    _Atomic uint32_t is_steady;
    _Atomic uint32_t stalled; /* Set by a writer that gave up waiting; cleared by the collector. */
    _Atomic uint32_t paused;  /* Events go without stacks. Either side sets it. */
    _Atomic uint32_t cut;     /* An MtCut. The collector raises it as its memory fills. */

    alignas(MT_CACHE_LINE_BYTES) _Atomic uint32_t waiting; /* A writer sleeps on `wakings`. */
    _Atomic uint32_t wakings;
    _Atomic uint32_t lost_events;
    _Atomic uint32_t untraced_children;
    _Atomic uint32_t saved;   /* The exit has reached the output file. A futex. */
    _Atomic uint32_t viewed;  /* A viewer has connected. A futex. */
    _Atomic uint32_t invited; /* MT_RING_INVITATION: its collector is gone, and a new one waits. */

    alignas(MT_CACHE_LINE_BYTES) _Atomic uint32_t held[MT_RING_SLOTS / 32];
    MtMappingAnswer answer;
    MtMailbox mailbox;
    alignas(4096) MtMessage slots[MT_RING_SLOTS];
} MtRing;

_Static_assert(sizeof(MtMessage) == 32 && offsetof(MtRing, slots) == 36 << 10,
               "the layout must not depend on the ABI");

/* The futex on which the collector sleeps, shared by all its processes. To wake the collector, add
 * one to it and wake the futex. */
typedef struct {
    _Atomic uint32_t rings;
    _Atomic uint32_t heartbeat; /* Counts up while the collector computes. */
} MtDoorbell;

/* A ticket before which writers may claim, with its lowest bits replaced by how many times the ring
 * has been halved. One word has both, so that they are read together. */
typedef uint32_t MtGrant;
enum { MT_GRANT_MASK = 7 };

static inline MtGrant mt_grant(uint32_t end_ticket, unsigned halvings)
{
    return (end_ticket & ~(uint32_t)MT_GRANT_MASK) | halvings;
}

static inline bool mt_grant_covers(MtGrant grant, uint32_t ticket)
{
    return (int32_t)(grant - ticket) > MT_GRANT_MASK;
}

static inline uint32_t mt_grant_slot_index(MtGrant grant, uint32_t ticket)
{
    return ticket & (MT_RING_SLOTS - 1U) >> (grant & MT_GRANT_MASK);
}

/* A claim's stores depend on a branch on the grant, which orders them on every processor. Where
 * acquiring takes a barrier, that is relied on instead. */
#if defined(__arm__) || defined(__mips__)
#define MT_GRANT_ORDER memory_order_relaxed
#else
#define MT_GRANT_ORDER memory_order_acquire
#endif

/* `is_alone`: no other thread of the process exists. A signal handler may still take a ticket. */
static inline __attribute__((always_inline)) bool mt_ring_advance(MtRing *ring, uint32_t head,
                                                                  bool is_alone)
{
#if defined(__x86_64__) || defined(__i386__)
    if (is_alone && atomic_load_explicit(&ring->is_steady, memory_order_relaxed)) {
        bool is_taken;
        __asm__ volatile("cmpxchgl %3, %1"
                         : "+a"(head), "+m"(*(uint32_t *)&ring->head), "=@ccz"(is_taken)
                         : "r"(head + 1)
                         : "memory");
        return is_taken;
    }
#endif
    (void)is_alone;
    return atomic_compare_exchange_weak_explicit(&ring->head, &head, head + 1, memory_order_relaxed,
                                                 memory_order_relaxed);
}

/* Takes the next ticket if nothing is special about it, and returns its slot. Otherwise returns
 * NULL, and mt_ring_claim() is needed. `*ticket` is stored before it is taken, so that a thread
 * which leaves by longjmp can later tell which ticket it may hold. */
static inline __attribute__((always_inline)) MtMessage *
mt_ring_claim_plainly(MtRing *ring, bool is_alone, volatile uint32_t *ticket)
{
    uint32_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    MtGrant grant = atomic_load_explicit(&ring->plain_room, MT_GRANT_ORDER);
    *ticket = head;
    if (__builtin_expect(!mt_grant_covers(grant, head), 0) ||
        __builtin_expect(!mt_ring_advance(ring, head, is_alone), 0))
        return NULL;
    return &ring->slots[mt_grant_slot_index(grant, head)];
}

typedef enum { MT_CLAIM_TAKEN, MT_CLAIM_SKIPPED, MT_CLAIM_RACED, MT_CLAIM_FULL } MtClaim;

/* Tries to take the next ticket. The caller must commit the slot only after MT_CLAIM_TAKEN. */
static inline MtClaim mt_ring_claim(MtRing *ring, volatile uint32_t *ticket)
{
    MtGrant grant = atomic_load_explicit(&ring->room, memory_order_acquire);
    uint32_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    if (!mt_grant_covers(grant, head))
        return MT_CLAIM_FULL;
    /* The collector changes this bit only as it passes the slot, which it cannot do for `head`
     * before the exchange below. So both sides agree on whether this ticket is skipped. */
    uint32_t index = mt_grant_slot_index(grant, head);
    bool held =
        atomic_load_explicit(&ring->held[index / 32], memory_order_relaxed) >> index % 32 & 1;
    *ticket = head;
    /* The release keeps that load before the collector's acquire of the head. */
    if (!atomic_compare_exchange_strong_explicit(&ring->head, &head, head + 1, memory_order_release,
                                                 memory_order_relaxed))
        return MT_CLAIM_RACED;
    return held ? MT_CLAIM_SKIPPED : MT_CLAIM_TAKEN;
}

/* The ring keeps its size while a ticket is not committed. */
static inline MtMessage *mt_ring_slot(MtRing *ring, uint32_t ticket)
{
    MtGrant grant = atomic_load_explicit(&ring->room, memory_order_relaxed);
    return &ring->slots[mt_grant_slot_index(grant, ticket)];
}

static inline void mt_message_commit(MtMessage *slot, uint32_t ticket)
{
    atomic_store_explicit(&slot->commit, ticket + 1, memory_order_release);
}

static inline void mt_ring_commit(MtRing *ring, uint32_t ticket)
{
    mt_message_commit(mt_ring_slot(ring, ticket), ticket);
}
