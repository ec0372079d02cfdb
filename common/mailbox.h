/* What a leak scan needs from the shim. The landmarks are addresses that the scan must know. The
 * mailbox is for the scan at an end: if the collector is not allowed to read the process's memory,
 * it asks the exiting thread to copy it. */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

enum { MT_MAX_OWN_RANGES = 128, MT_MAILBOX_BYTES = 32 << 10 };

typedef struct {
    alignas(8) uint64_t start;
    uint64_t end;
} MtRange;

/* This is in the shim's data. A stack, module or area is given by any address inside it. */
typedef struct {
    alignas(8) uint64_t self; /* Its own address, which shows that it was read right. */
    uint64_t main_stack;
    uint64_t main_tls;
    uint64_t loader_bias; /* 0 where the loader is libc itself. */
    uint64_t allocator;
    uint64_t pid; /* As the process sees it. */
    uint16_t allocator_is_libc;
    uint16_t is_linked_in;      /* The shim's data is a part of the program's. */
    _Atomic uint32_t own_count; /* It can be more than `own` holds. */
    MtRange bootstrap_heap;
    MtRange own[MT_MAX_OWN_RANGES]; /* What the shim has mapped for itself. */
} MtLandmarks;

typedef enum {
    MT_MAIL_READ = 1,  /* address, size: unreadable pages come as zeros */
    MT_MAIL_READ_MAPS, /* the next piece of /proc/self/maps; sets size, to 0 at the end */
    MT_MAIL_DONE,
} MtMailRequest;

typedef struct {
    alignas(8) uint64_t start;
    uint64_t end;
} MtStretch;

typedef struct {
    /* Futexes. Each side releases its own after writing the fields, and acquires the other's. */
    _Atomic uint32_t asked;
    _Atomic uint32_t answered;
    _Atomic uint32_t heartbeat; /* The collector raises it until the scan is over. */
    _Atomic uint32_t is_served; /* Cleared by a thread that gives up waiting. */
    /* The MtScanCause of a scan that a thread waits for though the process may live on, or 0. The
     * collector clears it. At an exit, the exit message asks for the scan. */
    _Atomic uint32_t wanted_cause;
    uint32_t tid; /* The exiting thread, and where the live part of its stack starts. */
    uint32_t request;
    alignas(8) uint64_t sp;
    MtStretch dead; /* A part of that stack that is no root. */
    uint64_t address;
    uint64_t size;
    uint8_t data[MT_MAILBOX_BYTES];
} MtMailbox;
